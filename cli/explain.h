/* `redact --explain`: a line on standard error for each value replaced. It never holds the raw value. */
#pragma once

#include "redact/redact.h"

/* The same as redact_text(), for a text that starts on `first_line` of the input. */
void redact_and_explain(struct redactor *r, struct slice text, size_t first_line, bool as_json,
                        struct buffer *out);
