#include "core/store/nats/snapshot.h"

#include "core/base/clock.h"
#include "core/base/map.h"
#include "core/store/nats/jetstream.h"

#include <inttypes.h>

/* Long enough for a server to restart. */
#define PATIENCE_NS (10 * NS_PER_SECOND)

enum { RETRY_MICROSECONDS = 200 * 1000 };

struct snapshot {
    struct arena arena;
    struct stream_address address;
    struct client client;
    struct findings *findings;
    uint64_t next, last;
    struct map seen;         /* the ids of messages, and of what note_content() meets */
    uint64_t unmet, removed; /* messages: of those that it held when it was opened, and before that */
    uint64_t unended_runs;
    bool is_concluded;
};

struct snapshot *snapshot_open(const char *url, struct findings *findings, struct error *err)
{
    struct snapshot *s = must_alloc(sizeof(*s));
    s->client.address = &s->address;
    s->findings = findings;
    struct stream_state state;
    if (!stream_address_parse(&s->address, &s->arena, url, err) ||
        !jetstream_find(&s->client, MISSING_FAILS, &state, err)) {
        snapshot_close(s);
        return NULL;
    }
    s->next = state.first ? state.first : 1;
    s->last = state.last;
    s->unmet = state.messages;
    s->removed = state.last - min_size(state.last, state.messages);
    findings->tally.streams++;
    return s;
}

void snapshot_keep_last(struct snapshot *s, uint64_t messages)
{
    if (s->last > messages && s->last - messages >= s->next)
        s->next = s->last - messages + 1;
}

const char *snapshot_url(const struct snapshot *s)
{
    return s->address.url;
}

static bool is_new(struct snapshot *s, const char *kind, struct slice text)
{
    struct parcel_id id = parcel_id_of(slice_of(kind), text);
    struct slice key = slice_at(id.bytes, sizeof(id.bytes));
    if (map_get(&s->seen, key))
        return false;
    map_put(&s->seen, arena_copy(&s->arena, key), s);
    return true;
}

static void note_content(struct snapshot *s, const struct parcel_content *content)
{
    struct findings *findings = s->findings;
    if (!slice_equal(content->provenance, buffer_slice(&findings->provenance))) {
        findings->provenance.len = 0;
        buffer_add(&findings->provenance, content->provenance);
        if (content->provenance.len && is_new(s, "provenance", content->provenance))
            note_record(findings, &findings->provenances, content->provenance);
    }
    /* Workers may be killed: whether they have finished is known from their accounts. */
    if (content->c && content->c->receipt.len == 0 && content->provenance.len)
        s->unended_runs += is_new(s, "run", content->provenance);
    if (content->is_end && !is_new(s, "run", content->provenance))
        s->unended_runs -= is_new(s, "end", content->provenance);
    if (content->account.len)
        note_record(findings, &findings->accounts, content->account);
    findings->tally.cases += content->c != NULL;
    findings->tally.frames++;
}

/* Moves on by one message, which may give a case. False if the server did not answer. */
static bool step(struct snapshot *s, struct agent_case **c, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct stored message;
    if (!jetstream_get(&s->client, &scratch, s->next, &message, err))
        return false;
    bool is_within = message.sequence >= s->next && message.sequence <= s->last;
    if (is_within && !message.is_part) {
        struct parcel_content content;
        enum unpacking result = jetstream_unpack(&s->client, &scratch, &message, &content, err);
        if (result == UNPACK_INTERRUPTED)
            return false;
        if (result == UNPACK_DAMAGED) {
            note_damage(s->findings, err);
        } else if (message.id.len && !is_new(s, "message", message.id)) {
            case_free(content.c); /* a retry that came after the server had forgotten the id */
        } else {
            note_content(s, &content);
            *c = content.c;
        }
    }
    s->unmet -= is_within && s->unmet;
    s->next = (is_within ? message.sequence : s->last) + 1;
    return true;
}

/* Leaves an account of what the stream lacks, which goes wherever its other accounts go. */
static void conclude(struct snapshot *s)
{
    struct stream_state now;
    if (s->unmet && jetstream_find(&s->client, MISSING_FAILS, &now, &(struct error){0}))
        s->removed = max_size(s->removed,
                              min_size(now.last - min_size(now.last, now.messages), s->removed + s->unmet));
    const struct counter lacks[] = {
        {"stream_removed", "messages had expired, or were purged or deleted",
         "raise the stream's limits, or copy it to a file in time", s->removed},
        {"runs_unended", "runs in the stream are still being written, or their writers were killed",
         "let them end, or play them again into a new stream", s->unended_runs},
    };
    AUTO_BUFFER struct buffer account = {0};
    store_write_account(&account, "stream", (struct counters){lacks, COUNT_OF(lacks)});
    if (s->removed || s->unended_runs)
        note_record(s->findings, &s->findings->accounts, buffer_slice(&account));
    s->is_concluded = true;
}

struct agent_case *snapshot_next(struct snapshot *s)
{
    struct agent_case *c = NULL;
    for (int64_t answered_ns = clock_monotonic_ns(); !c && s->next <= s->last;) {
        struct error err;
        if (step(s, &c, &err)) {
            answered_ns = clock_monotonic_ns();
        } else if (err.machine && clock_monotonic_ns() - answered_ns < PATIENCE_NS) {
            usleep(RETRY_MICROSECONDS);
        } else {
            error_prefix(&err, "messages %" PRIu64 " to %" PRIu64 " were not read", s->next, s->last);
            note_damage(s->findings, &err);
            s->next = s->last + 1;
            s->unmet = 0;
        }
    }
    if (!c && !s->is_concluded)
        conclude(s);
    return c;
}

void snapshot_close(struct snapshot *s)
{
    if (!s)
        return;
    client_close(&s->client);
    map_free(&s->seen);
    arena_free(&s->arena);
    free(s);
}
