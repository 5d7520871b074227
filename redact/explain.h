/* What was replaced in a text, where and why. */
#pragma once

#include "redact/redact.h"
#include "redact/tree.h"

/* `root` has been rewritten. Reports in the order of the text. */
void explain_tree(const struct node *root, const struct explainer *explainer);
