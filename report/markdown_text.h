/*
 * Hostile text in GitHub's Markdown. A backslash is not enough there: mentions, references and emoji are
 * found after the Markdown is parsed, anywhere but in code. So whatever is not plainly a word goes in a code
 * span.
 */
#pragma once

#include "core/base/buffer.h"

/* Each writes part of one line, which may be a table's cell, and cuts a long text short. */
void markdown_add_code(struct buffer *out, struct slice text);
void markdown_add_prose(struct buffer *out, struct slice text);
