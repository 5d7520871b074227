/*
 * YAML for people to read and edit. What is written comes back from yaml_parse() with the same value and
 * type, except that a NUL or a byte that is not UTF-8 becomes U+FFFD, and a repeated key keeps its last
 * value.
 */
#pragma once

#include "core/base/json.h"

/* One line: plain if no reader, of YAML 1.1 either, could take it for anything else; otherwise in quotes. */
void yaml_write_text(struct buffer *out, struct slice text);
/* `KEY: TEXT` and a line feed, at the left margin. Writes nothing if `text` is empty. */
void yaml_write_text_member(struct buffer *out, const char *key, struct slice text);
/* `KEY: VALUE` at the left margin: on one line where that is short, and else as an indented block. */
void yaml_write_member(struct buffer *out, struct slice key, const struct json *value);
/* `# TEXT` and a line feed. Nothing in `text` can end the comment, or disguise what stands around it. */
void yaml_write_comment(struct buffer *out, struct slice text);
