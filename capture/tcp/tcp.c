/* The table of connections: finds the one a segment belongs to, and bounds their number, age and memory. */
#include "capture/tcp/tcp.h"

#include "capture/steady.h"
#include "capture/tcp/connection.h"
#include "core/base/map.h"
#include "core/base/own.h"

#include <assert.h>
#include <sys/queue.h>

#define TRANSLATION_WAIT_NS NS_PER_SECOND
#define SWEEP_INTERVAL_NS (100 * NS_PER_MS)

static_assert(sizeof(struct endpoint) == 18, "endpoints are compared as bytes, so they have no padding");

struct entry {
    struct connection connection;
    struct endpoint key[2]; /* the lesser first */
    TAILQ_ENTRY(entry) by_age, among_stalled;
    struct entry_list *list; /* `open` or `closed` */
    bool stalled;
    bool is_copy; /* of another connection, after NAT */
    bool is_own;  /* this process is one end of it. It is passed over, as a copy is */
    uint8_t syn_hops_left;
    uint32_t syn_seq;
    int64_t touched_ns;
    size_t held_bytes;
};

TAILQ_HEAD(entry_list, entry);

enum { ENTRY_BYTES = sizeof(struct entry) + 8 * sizeof(struct map_entry) }; /* with its place in two maps */

struct tcp {
    struct stream_output *output;
    struct tcp_limits limits;
    struct map entries;
    struct map by_syn;              /* the latest entry to open with each sequence number */
    struct entry_list open, closed; /* the longest silent first */
    struct entry_list stalled;
    size_t held_bytes;
    int64_t now_ns, swept_ns;
    bool skips_own;
};

#define count(tcp, name) tally_of((tcp)->output->tally, name)

static struct slice key_bytes(const struct endpoint key[2])
{
    return slice_at(key, 2 * sizeof(*key));
}

static struct slice seq_bytes(const uint32_t *seq)
{
    return slice_at(seq, sizeof(*seq));
}

static void make_youngest(struct tcp *tcp, struct entry *e, struct entry_list *list)
{
    if (e->list)
        TAILQ_REMOVE(e->list, e, by_age);
    TAILQ_INSERT_TAIL(list, e, by_age);
    e->list = list;
    e->touched_ns = tcp->now_ns;
}

/* Brings the lists and totals up to date after a connection has changed. */
static void refile(struct tcp *tcp, struct entry *e)
{
    tcp->held_bytes -= e->held_bytes;
    e->held_bytes = ENTRY_BYTES + connection_held_bytes(&e->connection);
    tcp->held_bytes += e->held_bytes;

    bool stalled = connection_is_stalled(&e->connection);
    if (stalled && !e->stalled)
        TAILQ_INSERT_TAIL(&tcp->stalled, e, among_stalled);
    if (!stalled && e->stalled)
        TAILQ_REMOVE(&tcp->stalled, e, among_stalled);
    e->stalled = stalled;

    if (e->connection.closed && e->list != &tcp->closed)
        make_youngest(tcp, e, &tcp->closed);
}

static void forget(struct tcp *tcp, struct entry *e)
{
    connection_close(&e->connection);
    refile(tcp, e);
    tcp->held_bytes -= e->held_bytes;
    TAILQ_REMOVE(&tcp->closed, e, by_age);
    if (map_get(&tcp->by_syn, seq_bytes(&e->syn_seq)) == e)
        map_remove(&tcp->by_syn, seq_bytes(&e->syn_seq));
    map_remove(&tcp->entries, key_bytes(e->key));
    free(e);
}

static bool may_stay_silent(const struct tcp *tcp, const struct connection *c)
{
    return c->lasting && !c->closed && tcp->now_ns - c->last_packet_ns < TCP_LASTING_IDLE_NS;
}

/* Returns how many were silent for that long. With no silence asked for, none is spared. */
static size_t forget_silent(struct tcp *tcp, struct entry_list *list, int64_t silence_ns)
{
    size_t forgotten = 0;
    for (struct entry *e = TAILQ_FIRST(list), *next; e && tcp->now_ns - e->touched_ns >= silence_ns;
         e = next) {
        next = TAILQ_NEXT(e, by_age);
        if (silence_ns && may_stay_silent(tcp, &e->connection)) {
            make_youngest(tcp, e, list);
        } else {
            forget(tcp, e);
            forgotten++;
        }
    }
    return forgotten;
}

static void shed(struct tcp *tcp, struct entry *e)
{
    count(tcp, connections_shed) += !e->connection.closed;
    tcp->output->is_shedding = true;
    forget(tcp, e);
    tcp->output->is_shedding = false;
}

/* Shedding goes on until an eighth of each limit is free, so that these walks stay rare. */
static bool is_crowded(const struct tcp *tcp)
{
    return tcp->held_bytes > tcp->limits.held_bytes - tcp->limits.held_bytes / 8 ||
           tcp->entries.count > tcp->limits.connections - tcp->limits.connections / 8;
}

/* Sheds, longest silent first, those of a size within these bounds. */
static void shed_between(struct tcp *tcp, struct entry_list *list, size_t least_bytes, size_t most_bytes)
{
    for (struct entry *e = TAILQ_FIRST(list), *next; e && is_crowded(tcp); e = next) {
        next = TAILQ_NEXT(e, by_age);
        bool has_just_opened = most_bytes == ENTRY_BYTES && !next;
        if (e->held_bytes >= least_bytes && e->held_bytes <= most_bytes && !has_just_opened)
            shed(tcp, e);
    }
}

static void shed_largest(struct tcp *tcp, size_t least_bytes)
{
    if (tcp->entries.count <= tcp->limits.connections)
        for (size_t share = tcp->held_bytes / 2; share >= least_bytes; share /= 2)
            shed_between(tcp, &tcp->open, share, SIZE_MAX);
}

/* Plain HTTP/1 is picked up again at its next request, whereas TLS or HTTP/2 would be lost for good. */
static void shed_resting(struct tcp *tcp)
{
    for (struct entry *e = TAILQ_FIRST(&tcp->open), *next; e && is_crowded(tcp); e = next) {
        next = TAILQ_NEXT(e, by_age);
        if (next && stream_is_at_rest(e->connection.stream) && !connection_is_stalled(&e->connection))
            shed(tcp, e);
    }
}

/* First go those that have nothing to lose or are huge, then the large, and only then the ordinary ones. */
static void make_room(struct tcp *tcp)
{
    enum { ORDINARY_BYTES = 16 * 1024, HUGE_BYTES = 1024 * 1024 };
    shed_between(tcp, &tcp->closed, 0, SIZE_MAX);
    shed_between(tcp, &tcp->open, 0, ENTRY_BYTES);
    shed_largest(tcp, HUGE_BYTES);
    shed_resting(tcp);
    shed_largest(tcp, ORDINARY_BYTES);
    shed_between(tcp, &tcp->open, 0, SIZE_MAX);
}

/* Without a handshake this is a guess, which the stream corrects by content. */
static bool is_from_client(const struct segment *segment)
{
    if (segment->flags & SEGMENT_SYN)
        return !(segment->flags & SEGMENT_ACK);
    return segment->from.port > segment->to.port;
}

/* A router that translates addresses keeps the sequence number, takes a hop, and seldom changes all else. */
static bool is_translation_of(const struct entry *first, const struct segment *syn)
{
    enum { MAX_HOPS = 3 };
    const struct stream_context *context = &first->connection.context;
    int hops = first->syn_hops_left - syn->hops_left;
    return hops > 0 && hops <= MAX_HOPS && !first->connection.closed &&
           llabs(syn->time_ns - context->opened_ns) < TRANSLATION_WAIT_NS &&
           (syn->from.port == context->ends[CLIENT].port ||
            memcmp(&syn->to, &context->ends[SERVER], sizeof(syn->to)) == 0);
}

/* A container's host shows each connection on both sides of its NAT. The real server is the later one's. */
static void match_syn(struct tcp *tcp, struct entry *e, const struct segment *syn)
{
    e->syn_seq = syn->seq;
    e->syn_hops_left = syn->hops_left;
    struct entry *first = map_get(&tcp->by_syn, seq_bytes(&syn->seq));
    e->is_copy = first && is_translation_of(first, syn);
    count(tcp, connections_translated) += e->is_copy;
    if (e->is_copy)
        first->connection.context.ends[SERVER] = syn->to;
    else
        map_put(&tcp->by_syn, seq_bytes(&e->syn_seq), e);
}

static struct own_end as_own_end(struct endpoint endpoint)
{
    struct own_end end = {.port = endpoint.port};
    memcpy(end.address, endpoint.address, sizeof(end.address));
    return end;
}

static struct entry *add_entry(struct tcp *tcp, const struct endpoint key[2], const struct segment *segment)
{
    struct entry *e = must_alloc(sizeof(*e));
    memcpy(e->key, key, sizeof(e->key));
    struct stream_context *context = &e->connection.context;
    *context = (struct stream_context){.output = tcp->output, .opened_ns = segment->time_ns};
    enum side sender = is_from_client(segment) ? CLIENT : SERVER;
    context->ends[sender] = segment->from;
    context->ends[other_side(sender)] = segment->to;
    map_put(&tcp->entries, key_bytes(e->key), e);
    if (segment->flags & SEGMENT_SYN && sender == CLIENT)
        match_syn(tcp, e, segment);
    e->is_own =
        tcp->skips_own && own_claim(as_own_end(context->ends[CLIENT]), as_own_end(context->ends[SERVER]),
                                    steady_as_monotonic(segment->time_ns));
    count(tcp, connections_own) += e->is_own;
    count(tcp, connections) += !e->is_copy && !e->is_own;
    count(tcp, connections_midway) += !(segment->flags & SEGMENT_SYN);
    return e;
}

static enum side sender_of(const struct entry *e, const struct segment *segment)
{
    const struct endpoint *client = &e->connection.context.ends[CLIENT];
    return memcmp(client, &segment->from, sizeof(*client)) == 0 ? CLIENT : SERVER;
}

static bool owns(const struct entry *e, const struct segment *segment)
{
    if (e->is_copy || e->is_own)
        return (segment->flags & (SEGMENT_SYN | SEGMENT_ACK)) != SEGMENT_SYN || segment->seq == e->syn_seq;
    return connection_owns(&e->connection, sender_of(e, segment), segment);
}

/* NULL for a segment that has no connection and cannot start one. */
static struct entry *entry_for(struct tcp *tcp, const struct segment *segment)
{
    bool ascending = memcmp(&segment->from, &segment->to, sizeof(segment->from)) < 0;
    struct endpoint key[2] = {ascending ? segment->from : segment->to,
                              ascending ? segment->to : segment->from};
    struct entry *e = map_get(&tcp->entries, key_bytes(key));
    if (e && owns(e, segment))
        return e;
    if (segment->flags & SEGMENT_RST) {
        count(tcp, tcp_after_reset) += segment->payload.len;
        return NULL;
    }
    if (e && !e->connection.closed && !(segment->flags & SEGMENT_SYN)) {
        count(tcp, tcp_jumps)++;
        const struct endpoint *ends = e->connection.context.ends;
        tcp->output->events->on_loss(tcp->output->user, ends[CLIENT], ends[SERVER], e->touched_ns,
                                     tcp->now_ns);
    }
    if (e)
        forget(tcp, e);
    bool starts = segment->flags & SEGMENT_SYN || segment->payload.len || segment->missing_len;
    return starts ? add_entry(tcp, key, segment) : NULL;
}

/* A copy is remembered for as long as its original may be, so that no part of it is read as new. */
static void take_copy(struct tcp *tcp, struct entry *e, const struct segment *segment)
{
    count(tcp, tcp_repeated) += e->is_copy ? segment->payload.len : 0;
    if (segment->flags & SEGMENT_FIN)
        e->connection.flows[sender_of(e, segment)].ended = true;
    const struct flow *flows = e->connection.flows;
    e->connection.closed |= segment->flags & SEGMENT_RST || (flows[CLIENT].ended && flows[SERVER].ended);
    make_youngest(tcp, e, e->connection.closed ? &tcp->closed : &tcp->open);
}

void tcp_segment(struct tcp *tcp, const struct segment *segment)
{
    tcp_tick(tcp, segment->time_ns);
    count(tcp, tcp_bytes) += segment->payload.len;
    struct entry *e = entry_for(tcp, segment);
    if (!e)
        return;
    if (e->is_copy || e->is_own) {
        take_copy(tcp, e, segment);
    } else {
        if (!e->connection.closed)
            make_youngest(tcp, e, &tcp->open);
        connection_take(&e->connection, sender_of(e, segment), segment, tcp->now_ns);
    }
    refile(tcp, e);
    if (tcp->held_bytes > tcp->limits.held_bytes || tcp->entries.count > tcp->limits.connections)
        make_room(tcp);
}

void tcp_limit_memory(struct tcp *tcp, size_t held_bytes)
{
    tcp->limits.held_bytes = held_bytes;
}

size_t tcp_held_bytes(const struct tcp *tcp)
{
    return tcp->held_bytes;
}

void tcp_tick(struct tcp *tcp, int64_t now_ns)
{
    if (now_ns > tcp->now_ns)
        tcp->now_ns = now_ns;
    if (tcp->now_ns - tcp->swept_ns < SWEEP_INTERVAL_NS)
        return;
    tcp->swept_ns = tcp->now_ns;
    for (struct entry *e = TAILQ_FIRST(&tcp->stalled), *next; e; e = next) {
        next = TAILQ_NEXT(e, among_stalled);
        connection_tick(&e->connection, tcp->now_ns);
        refile(tcp, e);
    }
    count(tcp, connections_idle) += forget_silent(tcp, &tcp->open, TCP_IDLE_NS);
    forget_silent(tcp, &tcp->closed, TCP_LINGER_NS);
}

void tcp_finish(struct tcp *tcp)
{
    forget_silent(tcp, &tcp->open, 0);
    forget_silent(tcp, &tcp->closed, 0);
}

struct tcp *tcp_new(struct stream_output *output, struct tcp_limits limits)
{
    assert(limits.connections > 0);
    struct tcp *tcp = must_alloc(sizeof(*tcp));
    tcp->output = output;
    tcp->limits = limits;
    TAILQ_INIT(&tcp->open);
    TAILQ_INIT(&tcp->closed);
    TAILQ_INIT(&tcp->stalled);
    return tcp;
}

void tcp_skip_own(struct tcp *tcp)
{
    tcp->skips_own = true;
}

void tcp_free(struct tcp *tcp)
{
    if (!tcp)
        return;
    size_t cursor = 0;
    for (const struct map_entry *slot; (slot = map_next(&tcp->entries, &cursor));) {
        struct entry *e = slot->value;
        connection_release(&e->connection);
        free(e);
    }
    map_free(&tcp->entries);
    map_free(&tcp->by_syn);
    free(tcp);
}
