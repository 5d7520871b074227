/* A stream whose events are all set apart has no echoes, and so shows what reading each in full gives. */
#pragma once

#include "core/wire/dialect.h"
#include "redact/redact.h"

#define APART_IN_EVENTS S(":~\n\n")
#define APART_IN_LINES S("{\"~\":0}\n")

static inline void write_without(struct buffer *out, struct slice text, struct slice apart)
{
    for (size_t at; (at = slice_find(text, apart)) != NOT_FOUND; text = slice_from(text, at + apart.len))
        buffer_add(out, slice_head(text, at));
    buffer_add(out, text);
}

/* The reply as a model's, and then redacted, in a case that knows Ava Okafor. */
static inline struct slice stream_outcome(struct arena *arena, struct slice body, struct slice apart)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message request = {.body =
                                  S("{\"first_name\":\"Ava\",\"last_name\":\"Okafor\",\"zip\":\"7875\"}")};
    struct message response = {.status = 200, .body = body};
    if (slice_equal(apart, APART_IN_EVENTS))
        message_add_header(&c->arena, &response, S("content-type"), S("text/event-stream"));
    *list_push(&c->arena, &c->turns) = (struct turn){.request = &request, .response = &response};

    AUTO_BUFFER struct buffer out = {0};
    struct model_reply reply = model_reply_read(&c->arena, &response);
    buffer_add(&out, reply.text);
    EACH (tool, reply.tools)
        buffer_printf(&out, "\n%.*s %.*s(%.*s)", FMT(tool->id), FMT(tool->name), FMT(tool->arguments));

    struct redactor *r = redactor_new(&(struct key){0});
    redact_case(r, c);
    redactor_free(r);
    buffer_printf(&out, "\n%.*s\n", FMT(response.omitted));
    write_without(&out, response.body, apart);
    return buffer_move(&out, arena);
}
