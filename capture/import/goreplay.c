/*
 * GoReplay's files. An entry is a line "KIND ID TIME [DURATION]", one HTTP/1 message as it was sent, and a
 * separator. A request and its response share an id, and either may come first.
 */
#include "capture/import/formats.h"
#include "core/base/allowance.h"
#include "core/base/clock.h"
#include "core/wire/http1.h"

#include <inttypes.h>

#define SEPARATOR S("\n\xF0\x9F\x90\xB5\xF0\x9F\x99\x88\xF0\x9F\x99\x89\n")
/* A time before 2001 is a duration: releases up to 1.0 gave a response only that. */
#define EARLIEST_NS (NS_PER_SECOND * NS_PER_SECOND)

enum kind { REQUEST = '1', RESPONSE = '2', REPLAYED_RESPONSE = '3' };

struct label {
    enum kind kind;
    struct slice id;
    int64_t time_ns, duration_ns;
};

/* Unparsed, since how a response ends depends on its request. */
struct half {
    TAILQ_ENTRY(half) link;
    struct label label;
    struct slice message;
    char bytes[];
};

static bool read_label(struct slice line, struct label *label)
{
    struct slice kind = slice_cut(&line, ' ');
    label->id = slice_cut(&line, ' ');
    uint64_t time_ns = 0, duration_ns = 0;
    if (kind.len != 1 || kind.ptr[0] < REQUEST || kind.ptr[0] > REPLAYED_RESPONSE || !label->id.len ||
        !slice_to_u64(slice_cut(&line, ' '), &time_ns) || time_ns > INT64_MAX / 2)
        return false;
    label->kind = (enum kind)kind.ptr[0];
    label->time_ns = (int64_t)time_ns;
    bool timed = slice_to_u64(slice_cut(&line, ' '), &duration_ns) && duration_ns < EARLIEST_NS;
    label->duration_ns = timed ? (int64_t)duration_ns : 0;
    return true;
}

static struct slice without_blank_start(struct slice text)
{
    text = slice_without_bom(text);
    while (text.len && is_space(text.ptr[0]))
        text = slice_from(text, 1);
    return text;
}

bool goreplay_starts(struct slice head)
{
    head = without_blank_start(head);
    return read_label(slice_cut_line(&head), &(struct label){0}) && slice_contains(head, S("HTTP/1."));
}

struct parsing {
    struct arena *arena;
    struct message *message;
    bool answers_head;
};

static enum http1_sequel on_head(void *user, struct message *m)
{
    const struct parsing *p = user;
    if (m->status == 101)
        return HTTP1_SWITCHED;
    return p->answers_head ? HTTP1_NO_BODY : HTTP1_AS_FRAMED;
}

static void on_message(void *user, struct message *m, struct arena *arena)
{
    struct parsing *p = user;
    if (p->message || (m->status / 100 == 1 && m->status != 101))
        return;
    p->message = m;
    arena_absorb(p->arena, arena);
}

static void on_skipped(void *user UNUSED, size_t len UNUSED)
{
}

/* `request` is NULL if this is one. */
static struct message *parse(struct arena *arena, const struct half *half, const struct message *request)
{
    static const struct http1_events events = {on_head, on_message, on_skipped};
    struct parsing p = {arena, .answers_head = request && slice_equal(request->method, S("HEAD"))};
    int64_t started_ns = half->label.time_ns;
    if (request && started_ns < EARLIEST_NS && started_ns < request->started_ns)
        started_ns += request->started_ns;
    struct http1_reader *reader = http1_reader_new(request ? HTTP1_RESPONSES : HTTP1_REQUESTS, &events, &p);
    http1_feed(reader, half->message, started_ns);
    http1_end(reader, true, started_ns);
    http1_reader_free(reader);
    if (p.message)
        p.message->ended_ns = started_ns + half->label.duration_ns;
    return p.message;
}

/* Since 1.3 an id is 24 hexadecimal digits, and starts with the client's port and the server's. */
static uint16_t port_in_id(struct slice id)
{
    unsigned port = 0;
    for (size_t i = 4; i < 8 && id.len == 24; i++)
        port = port << 4 | ((unsigned)hex_value(id.ptr[i]) & 0xF);
    return (uint16_t)port;
}

/* Behind a proxy, Host names the proxy's port or none. */
static uint16_t server_port(struct slice id, const struct message *request, uint16_t agent_port)
{
    uint16_t in_id = port_in_id(id), in_host = port_named_by(request);
    if (in_id && (in_id == agent_port || !in_host))
        return in_id;
    if (in_host)
        return in_host;
    return agent_port ? agent_port : 80;
}

/* Either may be NULL. */
static void join(struct timeline *timeline, const struct half *request, const struct half *response)
{
    struct exchange *exchange = exchange_new((struct endpoint){0}, (struct endpoint){0});
    exchange->request = request ? parse(&exchange->arena, request, NULL) : NULL;
    if (!exchange->request) {
        counted(timeline, entries_unreadable) += request != NULL;
        counted(timeline, responses_unpaired) += response != NULL;
        int64_t lost_ns = (request ? request : response)->label.time_ns;
        timeline_doubt(timeline, lost_ns, lost_ns);
        exchange_free(exchange);
        return;
    }
    exchange->response = response ? parse(&exchange->arena, response, exchange->request) : NULL;
    counted(timeline, entries_unreadable) += response && !exchange->response;
    exchange->server.port = server_port(request->label.id, exchange->request, timeline->options.port);
    timeline_add(timeline, exchange);
}

static size_t size_of(const struct half *half)
{
    return sizeof(*half) + half->label.id.len + half->message.len;
}

/* Takes `waiting` off the lists and frees it. `other` may be NULL. */
static void let_go(struct goreplay *g, struct timeline *timeline, struct half *waiting,
                   const struct half *other)
{
    map_remove(&g->halves, waiting->label.id);
    TAILQ_REMOVE(&g->oldest_first, waiting, link);
    g->held_bytes -= size_of(waiting);
    if (waiting->label.kind == REQUEST)
        join(timeline, waiting, other);
    else
        join(timeline, other, waiting);
    free(waiting);
}

static void hold(struct goreplay *g, struct timeline *timeline, const struct half *borrowed)
{
    struct slice id = borrowed->label.id, message = borrowed->message;
    struct half *half = must_realloc(NULL, size_of(borrowed));
    *half = *borrowed;
    half->label.id.ptr = memcpy(half->bytes, id.ptr, id.len);
    half->message.ptr = memcpy(half->bytes + id.len, message.len ? message.ptr : "", message.len);
    map_put(&g->halves, half->label.id, half);
    TAILQ_INSERT_TAIL(&g->oldest_first, half, link);
    g->held_bytes += size_of(half);
    /* Less than the timeline holds, so that one given up is still in time for its place. */
    while (g->held_bytes > timeline->options.window_bytes / 4 && TAILQ_FIRST(&g->oldest_first) != half)
        let_go(g, timeline, TAILQ_FIRST(&g->oldest_first), NULL);
}

static bool fail_in_entry(const struct goreplay *g, const char *cause, struct error *err)
{
    error_set(err, "entry %" PRIu64 ", which starts on line %" PRIu64 ": %s", g->entries + 1,
              g->line_feeds + 1, cause);
    return fail_hint(err, "copy the file again as it is, once GoReplay has closed it, or remove that entry");
}

static bool take_entry(struct goreplay *g, struct timeline *timeline, struct slice entry, struct error *err)
{
    struct half half = {.message = without_blank_start(entry)};
    if (half.message.len == 0)
        return true;
    if (!read_label(slice_cut_line(&half.message), &half.label))
        return fail_in_entry(g, "its first line is not a kind, an id and a time", err);
    g->entries++;
    counted(timeline, entries)++;
    if (half.label.kind == REPLAYED_RESPONSE) {
        counted(timeline, entries_replayed)++;
        return true;
    }
    struct half *waiting = map_get(&g->halves, half.label.id);
    bool pairs = waiting && waiting->label.kind != half.label.kind;
    if (waiting)
        let_go(g, timeline, waiting, pairs ? &half : NULL);
    if (!pairs)
        hold(g, timeline, &half);
    return true;
}

static size_t count_line_feeds(struct slice text)
{
    size_t count = 0;
    for (size_t at; (at = slice_find_byte(text, '\n')) != NOT_FOUND; count++)
        text = slice_from(text, at + 1);
    return count;
}

bool goreplay_feed(struct goreplay *g, struct timeline *timeline, struct slice bytes, struct error *err)
{
    buffer_add(&g->text, bytes);
    struct slice rest = buffer_slice(&g->text);
    for (size_t found; (found = slice_find(slice_from(rest, g->searched), SEPARATOR)) != NOT_FOUND;) {
        size_t len = g->searched + found;
        if (!take_entry(g, timeline, slice_head(rest, len), err))
            return false;
        g->line_feeds += count_line_feeds(slice_head(rest, len + SEPARATOR.len));
        rest = slice_from(rest, len + SEPARATOR.len);
        g->searched = 0;
    }
    g->searched = rest.len - min_size(rest.len, SEPARATOR.len);
    if (rest.len < g->text.len)
        buffer_drop_front(&g->text, g->text.len - rest.len);
    if (!allowance_covers(ENTRY_COPIES * g->text.len))
        return fail_in_entry(g, ENTRY_PAST_BUDGET, err);
    return g->text.len <= MAX_ENTRY_BYTES || fail_in_entry(g, "it passes the limit of 256 MiB", err);
}

bool goreplay_end(struct goreplay *g, struct timeline *timeline, struct error *err)
{
    /* Editors drop a last line feed. */
    if (!goreplay_feed(g, timeline, S("\n"), err))
        return false;
    if (without_blank_start(buffer_slice(&g->text)).len)
        return fail_in_entry(
            g, "no separator ends it, so the file is truncated or its line ends were changed", err);
    g->text.len = g->searched = g->entries = g->line_feeds = 0;
    return true;
}

void goreplay_finish(struct goreplay *g, struct timeline *timeline)
{
    for (struct half *half = TAILQ_FIRST(&g->oldest_first), *next; half; half = next) {
        next = TAILQ_NEXT(half, link);
        let_go(g, timeline, half, NULL);
    }
    map_free(&g->halves);
    buffer_free(&g->text);
}
