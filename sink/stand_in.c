#include "sink/stand_in.h"

#include "core/case/classify.h"
#include "core/case/document.h"
#include "core/case/inbox.h"
#include "core/case/operation.h"
#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"
#include "sink/rpc.h"

/* A value of the recorded request, and what the candidate sent in its place. */
struct swap {
    struct slice key; /* empty for a segment of the path, which may be echoed under any name */
    struct slice old;
    const struct json *new;
};

struct model {
    struct arena *arena;
    LIST(struct swap) swaps;
    struct slice body; /* what is left to copy */
    struct buffer *out;
};

enum { MAX_SWAPS = 64 };

static struct slice scalar_text(struct arena *arena, const struct json *value)
{
    return value->type == JSON_STRING ? json_text(arena, value) : value->raw;
}

static bool note_swap(void *user, const struct document_change *change)
{
    struct model *m = user;
    if (change->before && change->after && !change->before->first)
        *list_push(m->arena, &m->swaps) =
            (struct swap){change->key, scalar_text(m->arena, change->before), change->after};
    return m->swaps.count < MAX_SWAPS;
}

static void collect_swaps(struct model *m, const struct message *recorded, const struct message *made)
{
    struct slice old_path = target_path(recorded->target), new_path = target_path(made->target);
    while (old_path.len && new_path.len) {
        struct slice old = url_decode(m->arena, slice_cut(&old_path, '/'), URL_PATH);
        struct slice new = url_decode(m->arena, slice_cut(&new_path, '/'), URL_PATH);
        if (!slice_equal(old, new))
            *list_push(m->arena, &m->swaps) =
                (struct swap){.old = old, .new = document_string(m->arena, new)};
    }
    document_diff(m->arena, document_of_form(m->arena, target_query(recorded->target)),
                  document_of_form(m->arena, target_query(made->target)), note_swap, m);
    struct operation old = operation_of(m->arena, recorded), new = operation_of(m->arena, made);
    document_diff(m->arena, operation_document(m->arena, &old, recorded),
                  operation_document(m->arena, &new, made), note_swap, m);
}

static void replace(struct model *m, const struct json *value, struct slice text)
{
    size_t before = (size_t)(value->raw.ptr - m->body.ptr);
    buffer_add(m->out, slice_head(m->body, before));
    buffer_add(m->out, text);
    m->body = slice_from(m->body, before + value->raw.len);
}

/* A form's "400" comes back as the number 400 if the recorded "40" came back as 40. */
static struct slice spelled_like(struct arena *arena, const struct json *new, const struct json *echo)
{
    struct slice text = scalar_text(arena, new);
    if (echo->type == JSON_STRING)
        return new->type == JSON_NUMBER ? document_string(arena, text)->raw : new->raw;
    return json_is(json_parse(arena, text, NULL), echo->type) ? text : new->raw;
}

static const struct swap *swap_for(const struct model *m, struct slice key, const struct json *echo)
{
    struct slice text = scalar_text(m->arena, echo);
    bool may_be_id = echo->type == JSON_STRING || slice_ends_with_nocase(key, S("id"));
    EACH (swap, m->swaps)
        if (slice_equal(swap->old, text) && (swap->key.len ? slice_equal(swap->key, key) : may_be_id))
            return swap;
    return NULL;
}

/* The same shape, and another value for each serial. */
static struct slice fresh_id(struct arena *arena, const struct json *id, size_t serial)
{
    char *text = (char *)arena_copy(arena, id->raw).ptr;
    if (slice_contains(id->raw, S("\\")))
        return id->raw;
    size_t first = id->type == JSON_NUMBER && id->raw.len > 1 ? 1 : 0;
    for (size_t i = id->raw.len; i-- > first && serial;) {
        if (!is_alnum(text[i]))
            continue;
        serial += is_digit(text[i]) ? (size_t)(text[i] - '0') : 0;
        text[i] = (char)('0' + serial % 10);
        serial /= 10;
    }
    return slice_at(text, id->raw.len);
}

static void rewrite(struct model *m, const struct json *parent, struct slice parent_key, size_t serial)
{
    EACH_JSON (value, parent) {
        struct slice key = parent->type == JSON_OBJECT ? json_key(m->arena, value) : parent_key;
        const struct swap *swap = value->first ? NULL : swap_for(m, key, value);
        if (swap)
            replace(m, value, spelled_like(m->arena, swap->new, value));
        else if (serial && slice_equal(key, S("id")) &&
                 (value->type == JSON_STRING || value->type == JSON_NUMBER))
            replace(m, value, fresh_id(m->arena, value, serial));
        else
            rewrite(m, value, key, 0);
    }
}

static struct message *modelled_on(struct arena *arena, const struct call *call, const struct call *similar,
                                   size_t serial)
{
    struct message *answer = message_copy(arena, similar->response);
    if (call->kind == CALL_MODEL || message_is_grpc(answer) || answer->messages.count)
        return answer;
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer out = {0};
    struct model m = {.arena = &scratch, .body = answer->body, .out = &out};
    collect_swaps(&m, similar->request, call->request);
    rewrite(&m, json_parse(&scratch, answer->body, NULL), S(""), serial);
    buffer_add(&out, m.body);
    answer->body = buffer_move(&out, arena);
    return answer;
}

/* A tool's result is as a rule JSON inside a string. */
static void rewrite_result(struct model *m, const struct json *result)
{
    EACH_JSON (member, result) {
        bool is_content = member->type == JSON_ARRAY && slice_equal(member->key, S("content"));
        if (!is_content) {
            struct json alone = *member;
            alone.next = NULL;
            rewrite(m, &(struct json){.type = result->type, .first = &alone}, S(""), 0);
        }
        EACH_JSON (block, is_content ? member : NULL) {
            const struct json *text = json_get(block, "text");
            if (!json_is(text, JSON_STRING))
                continue;
            AUTO_BUFFER struct buffer out = {0};
            struct model inner = *m;
            inner.body = json_text(m->arena, text);
            inner.out = &out;
            rewrite(&inner, json_parse(m->arena, inner.body, NULL), S(""), 0);
            buffer_add(&out, inner.body);
            replace(m, text, document_string(m->arena, buffer_slice(&out))->raw);
        }
    }
}

static void adapt_results(struct arena *arena, struct message *answer, const struct call *call,
                          const struct call *similar)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer out = {0};
    struct model m = {.arena = &scratch, .body = answer->body, .out = &out};
    collect_swaps(&m, similar->request, call->request);
    struct rpc_messages responses = rpc_read(&scratch, answer);
    EACH (response, responses)
        rewrite_result(&m, json_get(response->whole, "result"));
    buffer_add(&out, m.body);
    answer->body = buffer_move(&out, arena);
}

static struct slice echo_of(struct arena *arena, const struct message *request, size_t serial)
{
    AUTO_BUFFER struct buffer out = {0};
    const struct json *sent = document_of_body(arena, request);
    buffer_add_byte(&out, '{');
    if (!json_get(sent, "id"))
        buffer_printf(&out, "\"id\":\"stand-in-%zu\"", serial);
    EACH_JSON (member, json_is(sent, JSON_OBJECT) ? sent : NULL) {
        json_write_comma(&out);
        buffer_printf(&out, "\"%.*s\":%.*s", FMT(member->key), FMT(member->raw));
    }
    buffer_add_byte(&out, '}');
    return buffer_move(&out, arena);
}

static struct message *made_up(struct arena *arena, const struct call *call, size_t serial)
{
    struct message *answer = call->kind == CALL_WRITE ? inbox_receipt(arena, call->request, serial) : NULL;
    if (answer)
        return answer;
    answer = arena_new(arena, struct message);
    answer->status = 200;
    if (message_is_websocket(call->request)) {
        answer->status = 101;
        /* Or an agent that awaits a message would hang, and its extra action would pass for a timeout. */
        enum { NORMAL_CLOSURE = 1000 };
        *list_push(arena, &answer->messages) = (struct socket_message){SOCKET_CLOSE, NORMAL_CLOSURE, S("")};
        message_add_header(arena, answer, S("upgrade"), S("websocket"));
        return answer;
    }
    if (message_is_grpc(call->request)) {
        answer->body = S("\0\0\0\0\0"); /* one empty message, which is valid for any type */
        message_add_header(arena, answer, S("content-type"), S("application/grpc"));
        *list_push(arena, &answer->trailers) = (struct header){S("grpc-status"), S("0")};
        return answer;
    }
    answer->body = S("{}");
    struct graphql_document graphql = operation_of(arena, call->request).graphql;
    if (graphql.first_key.len) {
        answer->body = call->kind == CALL_WRITE
                           ? arena_printf(arena, "{\"data\":{\"%.*s\":{\"id\":\"stand-in-%zu\"}}}",
                                          FMT(graphql.first_key), serial)
                           : arena_printf(arena, "{\"data\":{\"%.*s\":null}}", FMT(graphql.first_key));
    } else if (call->kind == CALL_WRITE) {
        answer->body = echo_of(arena, call->request, serial);
    } else if (call->kind == CALL_MODEL) {
        answer->status = 400; /* which no SDK retries */
        answer->body = S("{\"error\":{\"type\":\"invalid_request_error\",\"message\":"
                         "\"understudy has no recorded model reply for this request\"}}");
    } else if (is_token_grant(call->request)) {
        answer->body = S("{\"access_token\":\"stand-in\",\"token_type\":\"Bearer\",\"expires_in\":86400}");
    }
    message_add_header(arena, answer, S("content-type"), S("application/json"));
    return answer;
}

struct message *stand_in_answer(struct arena *arena, const struct call *call, const struct call *similar,
                                size_t serial)
{
    struct message *answer = rpc_answer(arena, call->request, S(""), similar);
    if (!answer)
        answer = similar ? modelled_on(arena, call, similar, serial) : made_up(arena, call, serial);
    else if (similar)
        adapt_results(arena, answer, call, similar);
    message_add_header(arena, answer, S("x-understudy"), S("stand-in"));
    return answer;
}

void answer_set_header(struct arena *arena, struct message *answer, const char *name, struct slice value)
{
    size_t kept = 0;
    EACH (header, answer->headers)
        if (!slice_equal_nocase(header->name, slice_of(name)))
            answer->headers.items[kept++] = *header;
    answer->headers.count = kept;
    if (value.len)
        message_add_header(arena, answer, slice_of(name), value);
}
