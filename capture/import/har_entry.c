/* One entry of HAR 1.2, with the habits of those who write it. Fields that start with "_" are extensions. */
#include "capture/import/formats.h"
#include "core/base/clock.h"
#include "core/base/codec.h"
#include "core/wire/coding.h"
#include "core/wire/start_line.h"
#include "core/wire/url.h"

#include <math.h>

enum { OPCODE_TEXT = 1, OPCODE_BINARY = 2, OPCODE_CLOSE = 8 };

/* Keeps every sum of a time and a duration within 64 bits. */
#define LONGEST_NS (NS_PER_SECOND * 3600 * 24 * 365)
#define LATEST_NS (LONGEST_NS * 280)

struct reading {
    struct arena *arena; /* the exchange's */
    struct arena scratch;
};

static struct slice text_at(struct reading *r, const struct json *object, const char *key)
{
    return json_text(&r->scratch, json_get(object, key));
}

static struct slice kept_text_at(struct reading *r, const struct json *object, const char *key)
{
    return arena_copy(r->arena, text_at(r, object, key));
}

/* Takes a number in quotes too. NAN for any other text. */
static double number_at(struct reading *r, const struct json *object, const char *key, double if_absent)
{
    struct slice text = arena_copy(&r->scratch, slice_trim(text_at(r, object, key)));
    char *end;
    double number = strtod(text.ptr, &end);
    if (text.len == 0)
        return if_absent;
    return *end ? (double)NAN : number;
}

/* In units of `unit_ns`, up to `most_ns`. HAR writes -1 for what it does not know, which gives 0. */
static int64_t time_at(struct reading *r, const struct json *object, const char *key, int64_t unit_ns,
                       int64_t most_ns)
{
    double ns = number_at(r, object, key, 0) * (double)unit_ns;
    if (ns >= (double)most_ns)
        return most_ns;
    return ns > 0 ? (int64_t)(ns + 0.5) : 0;
}

static bool is_positive(struct slice digits)
{
    uint64_t value = 0;
    return slice_to_u64(digits, &value) && value > 0;
}

static void omit(struct message *m, struct slice reason)
{
    m->omitted = reason;
    m->body = S("");
}

static void read_headers(struct reading *r, const struct json *list, header_list *headers)
{
    EACH_JSON (header, list) {
        struct slice name = kept_text_at(r, header, "name"), values = kept_text_at(r, header, "value");
        if (name.len == 0 || name.ptr[0] == ':')
            continue;
        /* Some browsers join repeated headers with line feeds. */
        do
            *list_push(r->arena, headers) = (struct header){name, slice_cut_line(&values)};
        while (values.len);
    }
}

/* Text is without its content coding, but some proxies put the coded bytes in base64. */
static void undo_leftover_coding(struct reading *r, struct message *m, struct buffer *body)
{
    struct slice bytes = buffer_slice(body);
    if (message_header(m, "content-encoding").len &&
        (slice_starts_with(bytes, S("\x1f\x8b\x08")) || slice_starts_with(bytes, S("\x28\xb5\x2f\xfd"))))
        message_decode_body(r->arena, m, body);
    else
        m->body = buffer_move(body, r->arena);
}

static void read_text(struct reading *r, const struct json *content, struct message *m)
{
    struct slice text = text_at(r, content, "text"), encoding = text_at(r, content, "encoding");
    AUTO_BUFFER struct buffer body = {0};
    if (!encoding.len)
        encoding = text_at(r, content, "_encoding");
    if (!slice_equal_nocase(encoding, S("base64")))
        m->body = arena_copy(r->arena, text);
    else if (base64_decode(&body, text))
        undo_leftover_coding(r, m, &body);
    else
        m->omitted = S(OMITTED_CODING);
    if (m->body.len > MAX_BODY_BYTES)
        omit(m, S(OMITTED_TOO_LARGE));
}

/* The format does not say whether params are still encoded. Chrome leaves them so, and the others do not. */
static bool is_encoded(struct slice text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool escape = c == '%' && i + 2 < text.len && hex_value(text.ptr[i + 1]) >= 0 &&
                      hex_value(text.ptr[i + 2]) >= 0;
        if (!escape && !is_alnum(c) && slice_find_byte(S("-._~*+"), c) == NOT_FOUND)
            return false;
    }
    return slice_contains(text, S("%"));
}

static void add_form_text(struct buffer *form, struct slice text)
{
    if (is_encoded(text))
        buffer_add(form, text);
    else
        url_encode(form, text, URL_FORM);
}

static void read_params(struct reading *r, const struct json *params, struct message *m)
{
    /* The parts of a multipart body cannot be rebuilt: their headers and files are not there. */
    if (!slice_equal_nocase(message_media_type(m), S("application/x-www-form-urlencoded"))) {
        m->omitted = S(OMITTED_NOT_EXPORTED);
        return;
    }
    AUTO_BUFFER struct buffer form = {0};
    EACH_JSON (param, params) {
        if (form.len)
            buffer_add_byte(&form, '&');
        add_form_text(&form, text_at(r, param, "name"));
        buffer_add_byte(&form, '=');
        add_form_text(&form, text_at(r, param, "value"));
    }
    m->body = buffer_move(&form, r->arena);
}

static bool had_body(struct reading *r, const struct json *from, const struct json *content,
                     const struct message *m)
{
    if (is_positive(text_at(r, content, "size")))
        return true;
    struct slice length = message_header(m, "content-length");
    if (length.len && !message_header(m, "content-encoding").len)
        return is_positive(length);
    if (!m->status)
        return length.len || is_positive(text_at(r, from, "bodySize"));
    /* A response's bodySize may count its head. With no text at all, only a size of 0 says it was empty. */
    return !json_is(json_get(content, "text"), JSON_STRING) && m->status / 100 != 3 &&
           !slice_equal(text_at(r, content, "size"), S("0"));
}

/* Firefox cuts bodies at 1 MiB without a word, and browsers leave files out of uploads. */
static bool is_cut(struct reading *r, const struct json *content, const struct message *m)
{
    enum { FIREFOX_LIMIT = 1024 * 1024 };
    uint64_t size = 0;
    if (m->status)
        return m->body.len >= FIREFOX_LIMIT && slice_to_u64(text_at(r, content, "size"), &size) &&
               size > m->body.len;
    bool may_be =
        m->body.len >= FIREFOX_LIMIT || slice_starts_with_nocase(message_media_type(m), S("multipart/"));
    return may_be && slice_to_u64(message_header(m, "content-length"), &size) && size > m->body.len;
}

/* Redaction never looks at a reason, so no text from a file may become one. */
static struct slice known_reason(struct slice stated)
{
    static const char *const reasons[] = {OMITTED_GAP, OMITTED_TOO_LARGE, OMITTED_CODING,
                                          OMITTED_UNINSPECTABLE};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        if (slice_equal(stated, slice_of(reasons[i])))
            return slice_of(reasons[i]);
    return S(OMITTED_NOT_EXPORTED);
}

static void read_body(struct reading *r, const struct json *from, const struct json *content,
                      struct message *m)
{
    const struct json *params = json_get(content, "params");
    if (text_at(r, content, "text").len)
        read_text(r, content, m);
    else if (json_first(params))
        read_params(r, params, m);
    /* Our own export always says, since redaction leaves its Content-Length behind. */
    if (text_at(r, from, "_omitted").len)
        omit(m, known_reason(text_at(r, from, "_omitted")));
    else if (!json_get(from, "_omitted") && !m->omitted.len &&
             (m->body.len ? is_cut(r, content, m) : had_body(r, from, content, m)))
        omit(m, S(OMITTED_NOT_EXPORTED));
}

static struct message *read_head(struct reading *r, const struct json *from, const struct json *content)
{
    struct message *m = arena_new(r->arena, struct message);
    read_headers(r, json_get(from, "headers"), &m->headers);
    read_headers(r, json_get(from, "_trailers"), &m->trailers);
    m->unfinished = json_is(json_get(from, "_unfinished"), JSON_TRUE);
    struct slice type = kept_text_at(r, content, "mimeType");
    if (!message_header(m, "content-type").ptr && slice_contains(type, S("/")))
        message_add_header(r->arena, m, S("Content-Type"), type);
    return m;
}

static struct message *read_request(struct reading *r, const struct json *from, struct slice url)
{
    const struct json *content = json_get(from, "postData");
    struct message *m = read_head(r, from, content);
    m->method = kept_text_at(r, from, "method");
    m->target = arena_copy(r->arena, slice_cut(&url, '#'));
    request_resolve_target(r->arena, m);
    if (slice_is_one_of(m->scheme, "ws wss"))
        m->scheme = m->scheme.len == 2 ? S("http") : S("https");
    m->http2 = slice_is_one_of(text_at(r, from, "httpVersion"), "h2 h2c http/2 http/2.0");
    read_body(r, from, content, m);
    return m;
}

static struct message *read_response(struct reading *r, const struct json *from, int status,
                                     const struct message *request)
{
    const struct json *content = json_get(from, "content");
    struct message *m = read_head(r, from, content);
    m->status = status;
    /* With a 304, browsers give what their cache held, which was never sent. */
    if (status >= 200 && status != 204 && status != 304 && !slice_equal(request->method, S("HEAD")))
        read_body(r, from, content, m);
    return m;
}

static void read_socket_messages(struct reading *r, const struct json *list, const struct exchange *exchange)
{
    struct message *sides[] = {exchange->request, exchange->response};
    int64_t last_ns[] = {sides[0]->started_ns, sides[1]->started_ns};
    EACH_JSON (item, list) {
        struct slice type = text_at(r, item, "type"), data = text_at(r, item, "data");
        double opcode = number_at(r, item, "opcode", OPCODE_TEXT);
        int64_t code = 0;
        (void)json_to_int(json_get(item, "_code"), &code);
        if (!slice_is_one_of(type, "send receive") ||
            (opcode != OPCODE_TEXT && opcode != OPCODE_BINARY && opcode != OPCODE_CLOSE))
            continue; /* pings, and the browser's notes of errors */
        size_t side = slice_equal_nocase(type, S("receive"));
        struct message *m = sides[side];
        AUTO_BUFFER struct buffer body = {0};
        if (opcode != OPCODE_BINARY)
            buffer_add(&body, data);
        else if (!base64_decode(&body, data))
            omit(m, S(OMITTED_CODING));
        enum socket_message_type kind = opcode == OPCODE_TEXT ? SOCKET_TEXT : SOCKET_BINARY;
        *list_push(r->arena, &m->messages) = (struct socket_message){
            opcode == OPCODE_CLOSE ? SOCKET_CLOSE : kind, (uint16_t)code, buffer_move(&body, r->arena)};
        int64_t sent_ns = time_at(r, item, "time", NS_PER_SECOND, LATEST_NS);
        sent_ns = sent_ns > last_ns[side] ? sent_ns : last_ns[side];
        *list_push(r->arena, &m->cues) = (struct cue){sent_ns - last_ns[side], sides[!side]->messages.count};
        last_ns[side] = sent_ns;
        if (sent_ns > sides[1]->ended_ns)
            sides[1]->ended_ns = sent_ns;
    }
}

static void set_times(struct reading *r, const struct json *entry, int64_t started_ns,
                      const struct exchange *exchange)
{
    int64_t took_ns = time_at(r, entry, "time", NS_PER_MS, LONGEST_NS);
    const struct json *timings = json_get(entry, "timings");
    exchange->request->started_ns = started_ns;
    exchange->request->ended_ns =
        started_ns + (exchange->response ? time_at(r, timings, "send", NS_PER_MS, took_ns) : took_ns);
    if (!exchange->response)
        return;
    exchange->response->ended_ns = started_ns + took_ns;
    exchange->response->started_ns =
        started_ns + took_ns - time_at(r, timings, "receive", NS_PER_MS, took_ns);
}

/* Our own export says which entries are turns, since a URL need not show the port behind a proxy. */
static uint16_t server_port(struct slice kind, const struct message *request, uint16_t agent_port)
{
    uint16_t port = port_named_by(request);
    if (!port)
        port = slice_equal_nocase(request->scheme, S("https")) ? 443 : 80;
    if (agent_port && slice_equal(kind, S("turn")))
        return agent_port;
    return port == agent_port && slice_is_one_of(kind, "model read write telemetry") ? 0 : port;
}

static bool is_http(struct slice url)
{
    size_t colon = slice_find_byte(url, ':');
    if (colon == NOT_FOUND || url.ptr[0] == '/' || (colon + 1 < url.len && is_digit(url.ptr[colon + 1])))
        return true; /* a bare path, or the host and port of a CONNECT */
    return slice_is_one_of(slice_head(url, colon), "http https ws wss");
}

static bool is_word(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!is_alnum(text.ptr[i]) && text.ptr[i] != '-' && text.ptr[i] != '_')
            return false;
    return true;
}

static bool read_entry(struct reading *r, struct timeline *timeline, const struct json *entry,
                       struct error *err)
{
    const struct json *request = json_get(entry, "request"), *response = json_get(entry, "response");
    struct slice url = slice_trim(text_at(r, request, "url"));
    struct slice started = slice_trim(text_at(r, entry, "startedDateTime"));
    int64_t started_ns = 0;
    if (!url.len || !text_at(r, request, "method").len)
        return fail(err, "it needs a request with a method and a url");
    if (!is_word(text_at(r, request, "method")))
        return fail(err, "its request.method must be one word, such as POST");
    if (!started.len || time_scan(started, &started_ns) != started.len || started_ns < 0 ||
        started_ns > LATEST_NS)
        return fail(err, "its startedDateTime must be a time such as 2026-01-31T09:30:00.000Z");
    /* Status 0 or -1 is how exporters say that no response came. */
    double status = number_at(r, response, "status", 0);
    if (!(status == 0 || status == -1 || (status >= 100 && status <= 999)))
        return fail(err, "its response.status must have three digits, or be 0");
    if (isnan(number_at(r, entry, "time", 0)))
        return fail(err, "its time must be a number of milliseconds");
    counted(timeline, entries)++;
    if (!is_http(url)) {
        counted(timeline, entries_not_http)++;
        return true;
    }
    struct exchange *exchange = exchange_new((struct endpoint){0}, (struct endpoint){0});
    r->arena = &exchange->arena;
    exchange->request = read_request(r, request, url);
    exchange->response = status > 0 ? read_response(r, response, (int)status, exchange->request) : NULL;
    exchange->server.port =
        server_port(text_at(r, entry, "_kind"), exchange->request, timeline->options.port);
    set_times(r, entry, started_ns, exchange);
    if (exchange->response)
        read_socket_messages(r, json_get(entry, "_webSocketMessages"), exchange);
    if (json_first(json_get(entry, "_doubts")))
        timeline_doubt(timeline, started_ns, started_ns);
    timeline_add(timeline, exchange);
    return true;
}

bool har_read_entry(struct timeline *timeline, const struct json *entry, struct error *err)
{
    struct reading r = {0};
    bool read = read_entry(&r, timeline, entry, err);
    arena_free(&r.scratch);
    return read;
}
