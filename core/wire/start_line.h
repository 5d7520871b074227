/* The first line of an HTTP/1 message. llhttp knows a fixed list of methods, and cannot search for a head. */
#pragma once

#include "core/wire/message.h"

struct start_line {
    size_t offset; /* where it starts in the text given */
    struct slice method, target;
    int status;
};

/*
 * Each finds a start line that ends `line`, which has no line end. Other bytes may come first, since a body
 * need not end with a line break. Unless the line is known to be `aligned` with a message, capitals before a
 * well-known method are taken for such bytes.
 */
bool find_request_line(struct slice line, bool aligned, struct start_line *found);
bool find_status_line(struct slice line, struct start_line *found);

/* Whether a start line of either kind could begin with these bytes. It looks at a few dozen at most. */
bool could_be_start_line(struct slice bytes);

/* Sets scheme, host and target from the target as sent and the Host header. */
void request_resolve_target(struct arena *arena, struct message *request);
