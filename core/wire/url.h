/* Targets, percent-encoding and forms. */
#pragma once

#include "core/base/buffer.h"

struct slice target_path(struct slice target);
/* What follows the "?", or empty. */
struct slice target_query(struct slice target);
/* "7" of "/orders/7/?x=1". */
struct slice target_last_segment(struct slice target);
/* "shop.test" of "shop.test:8443", and "[::1]" of "[::1]:80". */
struct slice host_without_port(struct slice host);

/* In a form or query "+" is a space; in a path it is itself. */
enum url_part { URL_PATH, URL_FORM };

/* A "%" that starts no escape stays. Borrows `text` if there is nothing to decode. */
struct slice url_decode(struct arena *arena, struct slice text, enum url_part part);
/* Escapes all but RFC 3986's unreserved characters. */
void url_encode(struct buffer *out, struct slice text, enum url_part part);

/* Takes the next field of a query or form off `rest`, still encoded. False at the end. */
bool form_next(struct slice *rest, struct slice *name, struct slice *value);
