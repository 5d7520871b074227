#include "cli/case_har.h"

#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/base/codec.h"
#include "core/base/json.h"
#include "core/base/utf8.h"
#include "core/wire/url.h"

#include <inttypes.h>

#define OPENING \
    "{\"log\":{\"version\":\"1.2\",\"creator\":{\"name\":\"understudy\",\"version\":\"" UNDERSTUDY_VERSION \
    "\"},\"entries\":[\n"

struct entry {
    const struct agent_case *c;
    struct slice page;
    const char *kind;
    const struct message *request, *response;
    int64_t started_ns;
};

static void write_raw(struct buffer *out, const char *key, const char *json)
{
    json_write_key(out, key);
    buffer_add(out, slice_of(json));
}

static void write_size(struct buffer *out, const char *key, size_t size)
{
    json_write_key(out, key);
    buffer_printf(out, "%zu", size);
}

/* With six decimals, as milliseconds or as seconds. */
static void write_millionths(struct buffer *out, const char *key, int64_t millionths)
{
    json_write_key(out, key);
    buffer_printf(out, "%" PRId64 ".%06" PRId64, millionths / 1000000, millionths % 1000000);
}

static void write_start(struct buffer *out, int64_t time_ns)
{
    write_raw(out, "startedDateTime", "\"");
    time_format(out, time_ns);
    buffer_add_byte(out, '"');
}

static void write_base64(struct buffer *out, const char *key, struct slice bytes)
{
    write_raw(out, key, "\"");
    base64_encode(out, bytes);
    buffer_add_byte(out, '"');
}

static void open_object(struct buffer *out)
{
    json_write_comma(out);
    buffer_add_byte(out, '{');
}

static void write_pairs(struct buffer *out, const char *key, header_list pairs)
{
    write_raw(out, key, "[");
    EACH (pair, pairs) {
        open_object(out);
        json_write_member(out, "name", pair->name);
        json_write_member(out, "value", pair->value);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

/* HAR gives only a response's content an encoding, so a request's is an extension. */
static void write_content(struct buffer *out, const struct message *m, const char *encoding_key)
{
    json_write_member(out, "mimeType", message_header(m, "content-type"));
    if (utf8_is_valid(m->body)) {
        json_write_member(out, "text", m->body);
    } else {
        write_base64(out, "text", m->body);
        json_write_member(out, encoding_key, S("base64"));
    }
    buffer_add_byte(out, '}');
}

static void write_shared_fields(struct buffer *out, const struct message *m, bool http2)
{
    json_write_member(out, "httpVersion", http2 ? S("HTTP/2.0") : S("HTTP/1.1"));
    write_raw(out, "cookies", "[]");
    write_pairs(out, "headers", m->headers);
    write_raw(out, "headersSize", "-1");
    write_raw(out, "bodySize", "-1"); /* it means the size as sent, before decoding and redaction */
    json_write_member(out, "_omitted", m->omitted);
    if (m->trailers.count)
        write_pairs(out, "_trailers", m->trailers);
    if (m->unfinished)
        write_raw(out, "_unfinished", "true");
}

static void write_request(struct buffer *out, const struct message *m)
{
    AUTO_ARENA struct arena arena = {0};
    header_list query = {0};
    for (struct slice rest = target_query(m->target), name, value; form_next(&rest, &name, &value);)
        *list_push(&arena, &query) =
            (struct header){url_decode(&arena, name, URL_FORM), url_decode(&arena, value, URL_FORM)};
    struct slice scheme = m->scheme.len ? m->scheme : S("http"),
                 host = m->host.len ? m->host : S("localhost");
    struct slice path = slice_starts_with(m->target, S("/")) ? m->target : S("/");
    write_raw(out, "request", "{");
    json_write_member(out, "method", m->method);
    json_write_member(out, "url", arena_printf(&arena, "%.*s://%.*s%.*s", FMT(scheme), FMT(host), FMT(path)));
    write_pairs(out, "queryString", query);
    write_shared_fields(out, m, m->http2);
    if (m->body.len) {
        write_raw(out, "postData", "{");
        write_content(out, m, "_encoding");
    }
    buffer_add_byte(out, '}');
}

static void write_response(struct buffer *out, const struct entry *e)
{
    const struct message *m = e->response ? e->response : &(struct message){0};
    write_raw(out, "response", "{");
    write_size(out, "status", (size_t)m->status);
    json_write_member(out, "statusText", S(""));
    json_write_member(out, "redirectURL", message_header(m, "location"));
    write_shared_fields(out, m, e->request->http2);
    write_raw(out, "content", "{");
    write_size(out, "size", m->body.len);
    write_content(out, m, "encoding");
    buffer_add_byte(out, '}');
}

static struct cue cue_of(const struct message *m, size_t index)
{
    if (index < m->cues.count)
        return m->cues.items[index];
    return (struct cue){.after = m->cues.count ? m->cues.items[m->cues.count - 1].after : 0};
}

/* Both sides in one list, as Chrome writes it. The cues give their order. */
static void write_socket_messages(struct buffer *out, const struct entry *e)
{
    static const size_t opcodes[] = {[SOCKET_TEXT] = 1, [SOCKET_BINARY] = 2, [SOCKET_CLOSE] = 8};
    const struct message *sides[] = {e->request, e->response};
    size_t done[] = {0, 0};
    int64_t answered_ns = e->response->started_ns > 0 ? e->response->started_ns : e->started_ns;
    int64_t time_us[] = {e->started_ns / 1000, answered_ns / 1000};
    write_raw(out, "_webSocketMessages", "[");
    while (done[0] < sides[0]->messages.count || done[1] < sides[1]->messages.count) {
        size_t side = done[1] < sides[1]->messages.count &&
                      (done[0] == sides[0]->messages.count || cue_of(sides[1], done[1]).after <= done[0]);
        time_us[side] += cue_of(sides[side], done[side]).delay_ns / 1000;
        const struct socket_message *message = &sides[side]->messages.items[done[side]++];
        open_object(out);
        json_write_member(out, "type", side ? S("receive") : S("send"));
        write_millionths(out, "time", time_us[side]);
        write_size(out, "opcode", opcodes[message->type]);
        (message->type == SOCKET_BINARY ? write_base64 : json_write_member)(out, "data", message->body);
        if (message->code)
            write_size(out, "_code", message->code);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

static int64_t time_between(int64_t from_ns, int64_t until_ns)
{
    return from_ns > 0 && until_ns > from_ns ? until_ns - from_ns : 0;
}

static void write_timings(struct buffer *out, const struct entry *e, int64_t untimed_ns)
{
    const struct message *last = e->response ? e->response : e->request;
    int64_t total_ns = e->request->started_ns ? time_between(e->started_ns, last->ended_ns) : untimed_ns;
    int64_t receive_ns = e->response ? time_between(last->started_ns, last->ended_ns) : 0;
    receive_ns = receive_ns < total_ns ? receive_ns : total_ns;
    write_start(out, e->started_ns);
    write_millionths(out, "time", total_ns);
    write_raw(out, "timings", "{\"send\":0");
    write_millionths(out, "wait", total_ns - receive_ns);
    write_millionths(out, "receive", receive_ns);
    buffer_add_byte(out, '}');
}

/* An entry without times gets the next millisecond, and lasts while its `call_count` calls get theirs. */
static void print_entry(struct har_export *har, FILE *to, struct entry e, size_t call_count)
{
    har->clock_ns += NS_PER_MS;
    e.started_ns = e.request->started_ns > 0 ? e.request->started_ns : har->clock_ns;
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_byte(&out, '{');
    json_write_member(&out, "pageref", e.page);
    json_write_member(&out, "_kind", slice_of(e.kind));
    write_timings(&out, &e, (int64_t)call_count * NS_PER_MS + NS_PER_MS / 2);
    write_request(&out, e.request);
    write_response(&out, &e);
    write_raw(&out, "cache", "{}");
    if (e.response && e.request->messages.count + e.response->messages.count)
        write_socket_messages(&out, &e);
    if (e.c->doubts.count) {
        write_raw(&out, "_doubts", "[");
        EACH (doubt, e.c->doubts) {
            json_write_comma(&out);
            json_write_string(&out, *doubt);
        }
        buffer_add_byte(&out, ']');
    }
    buffer_add_byte(&out, '}');
    fputs(har->entry_count++ ? "," : OPENING, to);
    print_json_line(to, buffer_slice(&out));
}

void har_print_case(struct har_export *har, FILE *to, const struct agent_case *c)
{
    AUTO_ARENA struct arena arena = {0};
    /* Not the case's id, which a run may hold several times. */
    struct slice page = arena_printf(&arena, "page_%" PRIu64, ++har->page_count);
    buffer_add(&har->pages, har->pages.len ? S(",{") : S("[{"));
    json_write_member(&har->pages, "id", page);
    json_write_member(&har->pages, "title", c->id);
    write_start(&har->pages, case_started_ns(c) > 0 ? case_started_ns(c) : har->clock_ns);
    write_raw(&har->pages, "pageTimings", "{}}");
    EACH (turn, c->turns) {
        if (turn->request)
            print_entry(har, to, (struct entry){c, page, "turn", turn->request, turn->response, 0},
                        turn->calls.count);
        EACH (call, turn->calls)
            print_entry(
                har, to,
                (struct entry){c, page, call_kind_names[call->kind], call->request, call->response, 0}, 0);
    }
}

void har_print_end(struct har_export *har, FILE *to)
{
    buffer_add(&har->pages, har->pages.len ? S("]") : S("[]"));
    fprintf(to, "%s],\"pages\":\n", har->entry_count ? "" : OPENING);
    print_json_line(to, buffer_slice(&har->pages));
    fputs("}}\n", to);
    buffer_free(&har->pages);
}
