/* The grammar that mail and multipart bodies share (RFC 2045 to 2047). All results borrow their input. */
#pragma once

#include "core/base/buffer.h"

/* The value of `name` in `type; name=value`, without its quotes; or empty. */
struct slice header_parameter(struct slice value, const char *name);
/* Cuts the next header, with the lines that continue it. */
bool mime_next_header(struct slice *rest, struct slice *name, struct slice *value);

/* Where the next line that is `delimiter`, or the closing one, starts; or the end. */
size_t mime_find_delimiter(struct slice text, size_t at, struct slice delimiter);
/* The part that follows the delimiter at `*at`, which moves on to the next. */
struct slice mime_next_part(struct slice text, size_t *at, struct slice delimiter);

struct slice mime_decode_quoted(struct arena *arena, struct slice text);
/*
 * Decodes the =?charset?coding?data?= that starts `text`, and returns its length, or 0. Neighbours in one
 * charset are one text, which the sender may have cut anywhere, so they are taken too.
 */
size_t mime_decode_words(struct buffer *out, struct slice text, struct slice *charset);
