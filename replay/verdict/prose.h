/* What stays the same when a model says a thing in other words. Private to replay/verdict/. */
#pragma once

#include "core/case/document.h"

/* Whether a change puts other free text, with the same numbers and ids, in the place of free text. */
bool is_rewording(void *unused, const struct document_change *change);
/* Whether two replies state the same numbers and ids, and ask about the same thing or about nothing. */
bool replies_agree(struct slice first, struct slice second);
