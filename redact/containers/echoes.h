/*
 * Echoes: events that are like the last one read in full. What they share with it is not read again: each
 * stretch between the values that change is one node, which all of them hold.
 */
#pragma once

#include "core/wire/dialect.h"
#include "core/wire/stencil.h"
#include "redact/containers/deltas.h"

struct delta_site {
    const struct json *string;
    struct deltas *deltas;
};

/* An event whose parts are the last of its holder's. */
struct read_event {
    struct slice text;
    const struct json *json; /* parsed in place */
    const struct model_stream *stream;
    const struct node *holder;
    size_t first_part;
};

/* The last node made of what precedes a hole, or the end. */
struct stretch {
    const char *start;
    struct node *node;
};

struct echoes {
    LIST(struct delta_site) deltas; /* the caller lists them as it reads the event, in the order of adding */
    struct stencil stencil;
    struct part *parts, *parts_end;
    struct stretch tail;
};

/* Call it before reading an event in full. */
void echoes_forget(struct echoes *r);
void echoes_expect(struct tree *t, struct echoes *r, struct read_event event);
/* The length of the echo that starts `text`, or 0. */
size_t echoes_fit(struct echoes *r, struct slice text);
/* Adds the parts of the event that has just fitted. */
void echoes_add(struct tree *t, struct echoes *r, struct node *holder, struct slice event);
