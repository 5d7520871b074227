/*
 * Nearly every event of a stream is the one before it with a few values changed. A stencil is an event with
 * holes at the values that may change, so that those which follow it are compared rather than parsed.
 */
#pragma once

#include "core/base/json.h"

struct hole {
    struct slice was; /* a string with its quotes, or a number, within the stencil's text */
    struct slice now; /* the same within the event that last fitted */
    bool changed;
    void *use; /* the caller's */
};

struct stencil {
    struct slice text;       /* empty if nothing fits */
    LIST(struct hole) holes; /* in order */
};

/* Returns what the caller wants to know of a string or a number that may change, or NULL if it may not. */
typedef void *hole_use(void *user, const struct json *value);

/* `json` was parsed in place from within `event`. The stencil's earlier holes are overwritten. */
void stencil_cut(struct arena *arena, struct stencil *s, struct slice event, const struct json *json,
                 hole_use *use, void *user);
/*
 * The length of the event that starts `text`, if it differs from the stencil only by a well-formed string
 * for a string or a natural number for a number, in holes. Else 0.
 */
size_t stencil_fit(struct stencil *s, struct slice text);
