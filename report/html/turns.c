/* A conversation and its calls, as much as a reader needs of them. */
#include "report/html/excerpt.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"
#include "core/case/operation.h"
#include "core/case/spoken.h"
#include "core/case/transcript.h"
#include "core/wire/dialect.h"
#include "report/assessment.h"

enum { MAX_HEADERS = 20, PROMPT_BYTES = 240 };

static struct slice readable_body(struct arena *arena, const struct message *m)
{
    if (m->omitted.len)
        return arena_printf(arena, "[not recorded: %.*s]", FMT(m->omitted));
    struct slice transcript = transcribe_body(arena, m);
    if (transcript.len)
        return transcript;
    return utf8_is_valid(m->body) ? m->body : arena_printf(arena, "[%zu bytes, not text]", m->body.len);
}

/* Each request to a model repeats the whole history, so only its last message is kept. */
static void write_prompt(struct excerpt *e, const struct message *request)
{
    AUTO_ARENA struct arena arena = {0};
    const struct json *root = json_parse(&arena, request->body, NULL), *history = NULL, *last = NULL;
    for (const char *const *key = (const char *const[]){"messages", "input", "contents", NULL}; *key; key++)
        history = history ? history : json_get(root, *key);
    EACH_JSON (message, history)
        last = message;
    excerpt_text(e, "model", json_text(&arena, json_get(root, "model")));
    excerpt_number(e, "history", last ? history->count : 0);
    struct excerpt brief = *e;
    brief.text_bytes = PROMPT_BYTES; /* the rest is in the user's words or a call's answer, just before */
    excerpt_body(&brief, "sent", last ? last->raw : readable_body(&arena, request));
}

static struct slice model_answer(struct arena *arena, const struct message *response)
{
    struct model_reply reply = model_reply_read(arena, response);
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, reply.text);
    EACH (tool, reply.tools)
        buffer_printf(&text, "%s%.*s(%.*s)", text.len ? "\n" : "", FMT(tool->name), FMT(tool->arguments));
    return text.len ? buffer_move(&text, arena) : readable_body(arena, response);
}

static void write_headers(struct excerpt *e, const struct message *request)
{
    AUTO_BUFFER struct buffer text = {0};
    size_t count = 0;
    EACH (header, request->headers)
        if (!header_is_transport(header->name) && count++ < MAX_HEADERS)
            buffer_printf(&text, "%s%.*s: %.*s", text.len ? "\n" : "", FMT(header->name), FMT(header->value));
    if (count > MAX_HEADERS)
        buffer_printf(&text, "\n… [%zu more]", count - MAX_HEADERS);
    excerpt_body(e, "headers", buffer_slice(&text));
}

static uint64_t ms_between(int64_t from_ns, int64_t to_ns)
{
    return from_ns > 0 && to_ns > from_ns ? (uint64_t)((to_ns - from_ns) / NS_PER_MS) : 0;
}

/* `origin_ns` is when its turn began. */
static void write_exchange(struct excerpt *e, const struct message *request, const struct message *response,
                           int64_t origin_ns)
{
    if (request) {
        excerpt_text(e, "method", request->method);
        excerpt_text(e, "host", request->host);
        excerpt_text(e, "target", request->target);
        excerpt_number(e, "at", ms_between(origin_ns, request->started_ns));
    }
    if (request && response)
        excerpt_number(e, "took", ms_between(request->started_ns, response->ended_ns));
    if (response)
        excerpt_number(e, "status", (uint64_t)response->status);
}

static void write_bodies(struct excerpt *e, const struct message *request, const struct message *response)
{
    if (request)
        excerpt_body(e, "sent", readable_body(e->scratch, request));
    if (response)
        excerpt_body(e, "got", readable_body(e->scratch, response));
}

static void write_call(struct excerpt *e, const struct call *call, int64_t origin_ns)
{
    excerpt_open(e, NULL, '{');
    excerpt_text(e, "kind", slice_of(call_kind_names[call->kind]));
    if (call->kind != CALL_MODEL)
        excerpt_text(e, "name", report_name(e->scratch, call));
    write_exchange(e, call->request, call->response, origin_ns);
    excerpt_text(e, "fault", call->fault);
    if (call->answered_by != ANSWERED_BY_PRODUCTION)
        excerpt_text(e, "answered_by", slice_of(answerer_names[call->answered_by]));
    if (call->risk != RISK_UNSTATED)
        excerpt_text(e, "risk", slice_of(risk_names[call->risk]));
    excerpt_money(e, "value", call->value);
    if (call->kind == CALL_MODEL) {
        write_prompt(e, call->request);
        if (call->response)
            excerpt_body(e, "got", model_answer(e->scratch, call->response));
    } else if (call->kind != CALL_TELEMETRY) {
        excerpt_text(e, "operation", operation_of(e->scratch, call->request).name);
        write_bodies(e, call->request, call->response);
    }
    if (call->kind == CALL_WRITE)
        write_headers(e, call->request);
    excerpt_close(e, '}');
}

static void write_webhook(struct excerpt *e, const struct delivery *delivery, int64_t origin_ns)
{
    excerpt_open(e, NULL, '{');
    excerpt_text(e, "kind", S("webhook"));
    write_exchange(e, delivery->request, delivery->response, origin_ns);
    write_bodies(e, delivery->request, delivery->response);
    excerpt_close(e, '}');
}

static struct slice words_of(struct arena *arena, const struct message *m)
{
    if (!m)
        return (struct slice){0};
    struct slice words = spoken_words(arena, m);
    return words.len && utf8_is_valid(words) ? words : readable_body(arena, m);
}

void excerpt_turns(struct excerpt *e, const char *key, turn_list turns)
{
    excerpt_open(e, key, '[');
    EACH_THAT_FITS (turn, turns, e) {
        int64_t origin_ns = turn->request ? turn->request->started_ns : 0;
        excerpt_open(e, NULL, '{');
        write_exchange(e, turn->request, turn->response, origin_ns);
        excerpt_body(e, "sent", words_of(e->scratch, turn->request));
        excerpt_body(e, "got", words_of(e->scratch, turn->response));
        excerpt_open(e, "calls", '[');
        EACH_THAT_FITS (call, turn->calls, e)
            write_call(e, call, origin_ns);
        EACH_THAT_FITS (delivery, turn->webhooks, e)
            write_webhook(e, delivery, origin_ns);
        excerpt_close(e, ']');
        excerpt_close(e, '}');
    }
    excerpt_close(e, ']');
}
