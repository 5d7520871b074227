/* JSON bodies, forms and queries as one kind of tree, and the places where two such trees differ. */
#pragma once

#include "core/base/json.h"
#include "core/wire/message.h"

/* An object of strings, with a repeated name once for each value. */
const struct json *document_of_form(struct arena *arena, struct slice form);
/* The tree of a JSON, form or protobuf body, an array of a stream's parts, or NULL. */
const struct json *document_of_body(struct arena *arena, const struct message *m);
struct json *document_string(struct arena *arena, struct slice text);

struct document_change {
    struct slice path;                 /* "items[0].sku"; valid during the visit */
    struct slice key;                  /* the innermost name on that path */
    const struct json *before, *after; /* NULL on the side that lacks it */
};

/* Returns whether to go on. */
typedef bool document_visitor(void *user, const struct document_change *change);

/*
 * Visits each innermost place where the trees differ in meaning. The order of keys, white space, escapes
 * and the spelling of a number mean nothing, also in JSON that stands inside a string. Returns false if
 * the visitor stopped it.
 */
bool document_diff(struct arena *arena, const struct json *before, const struct json *after,
                   document_visitor *visit, void *user);
