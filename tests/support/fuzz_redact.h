/* What the fuzz targets of redaction's containers share. */
#pragma once

#include "redact/redact.h"
#include "tests/support/fuzz.h"

/* The redacted message, in the arena of `c`. */
static inline struct message *fuzz_redact_body(struct agent_case *c, const char *type, struct slice body)
{
    struct message *m = arena_new(&c->arena, struct message);
    m->body = body;
    message_add_header(&c->arena, m, S("content-type"), slice_of(type));
    list_push(&c->arena, &c->turns)->response = m;
    struct key key = {0};
    struct redactor *r = redactor_new(&key);
    redact_case(r, c);
    redactor_free(r);
    return m;
}
