#include "core/store/nats/group.h"

#include "core/base/clock.h"
#include "core/store/feed.h"

#include <inttypes.h>

#define DEFAULT_ACK_WAIT_NS (30 * NS_PER_SECOND)
#define SHORTEST_ACK_WAIT_NS (500 * NS_PER_MS)

enum { MAX_ACK_PENDING = 65536 };

static bool check_name(const char *name, struct error *err)
{
    size_t len = 0;
    while (is_alnum(name[len]) || name[len] == '-' || name[len] == '_')
        len++;
    return (len > 0 && len <= MAX_STREAM_NAME_BYTES && !name[len]) ||
           fail(err, "a group's name is up to %d letters, digits, - and _", MAX_STREAM_NAME_BYTES);
}

bool group_init(struct group *g, struct arena *arena, struct client *client, const char *name,
                int64_t ack_wait_ns, struct error *err)
{
    if (!check_name(name, err))
        return false;
    const char *stream = client->address->name;
    *g = (struct group){.client = client,
                        .cases = {arena_copy(arena, slice_of(name)).ptr,
                                  arena_printf(arena, SUBJECT_PREFIX "%s.case", stream),
                                  arena_printf(arena, "%s %s", stream, name),
                                  ack_wait_ns ? ack_wait_ns : DEFAULT_ACK_WAIT_NS},
                        .accounts = {arena_printf(arena, "%s~accounts", name).ptr,
                                     arena_printf(arena, SUBJECT_PREFIX "%s.record", stream),
                                     slice_of(stream)}};
    return true;
}

/* The server's own limit on deliveries drops a message without a word, so the count is kept here instead. */
static bool put_consumer(struct group *g, struct arena *arena, const struct consumer *consumer,
                         struct bookmark mark, struct api_result *info, struct error *err)
{
    struct slice config =
        arena_printf(arena,
                     "{\"stream_name\":\"%s\",\"config\":{\"durable_name\":\"%s\",\"deliver_policy\":\"all\","
                     "\"ack_policy\":\"explicit\",\"filter_subject\":\"%s\",\"max_deliver\":-1,"
                     "\"ack_wait\":%" PRId64 ",\"max_ack_pending\":%d,\"description\":\"%.*s\"}}",
                     g->client->address->name, consumer->name, consumer->subject.ptr, consumer->ack_wait_ns,
                     MAX_ACK_PENDING, FMT(bookmark_text(arena, mark)));
    return jetstream_call(g->client, arena, "CONSUMER.DURABLE.CREATE", consumer->name, config, info, err);
}

static bool may_be_mended(struct api_result result, struct error *err)
{
    err->machine |= result.code == API_NO_CONSUMER || result.code == API_NO_STREAM;
    return false;
}

bool group_ask(struct group *g, struct arena *arena, const struct consumer *about, struct api_result *info,
               struct error *err)
{
    return jetstream_call(g->client, arena, "CONSUMER.INFO", about->name, S(""), info, err) ||
           may_be_mended(*info, err);
}

static bool find_consumer(struct group *g, struct consumer *consumer, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct api_result info;
    if (!group_ask(g, &scratch, consumer, &info, err) &&
        (info.code != API_NO_CONSUMER ||
         !put_consumer(g, &scratch, consumer, (struct bookmark){0}, &info, err)))
        return may_be_mended(info, err);
    const struct json *config = json_get(info.json, "config");
    uint64_t max_deliveries = api_number(info, "config.max_deliver");
    consumer->ack_wait_ns = (int64_t)api_number(info, "config.ack_wait");
    if (slice_equal(json_text(&scratch, json_get(config, "ack_policy")), S("explicit")) &&
        slice_equal(json_text(&scratch, json_get(config, "filter_subject")), consumer->subject) &&
        !json_get(config, "deliver_subject") &&
        (max_deliveries == 0 || max_deliveries > FEED_MAX_DELIVERIES) &&
        consumer->ack_wait_ns >= SHORTEST_ACK_WAIT_NS)
        return true;
    error_set(err, "the consumer %s of %s has settings under which cases could be lost", consumer->name,
              g->client->address->url);
    return fail_hint(
        err, "it must pull %s, acknowledge explicitly within 500ms or more, and allow over %d deliveries",
        consumer->subject.ptr, FEED_MAX_DELIVERIES);
}

bool group_join(struct group *g, struct error *err)
{
    struct stream_state stream;
    if (!jetstream_find(g->client, MISSING_IS_MADE, &stream, err) || !find_consumer(g, &g->cases, err))
        return false;
    if (!g->made_ns)
        g->made_ns = stream.made_ns;
    g->accounts.ack_wait_ns = g->cases.ack_wait_ns;
    return find_consumer(g, &g->accounts, err);
}

static bool ask_stream(struct group *g, struct arena *arena, struct slice query, struct api_result *info,
                       struct error *err)
{
    return jetstream_call(g->client, arena, "STREAM.INFO", NULL, query, info, err) ||
           may_be_mended(*info, err);
}

/* The order matters: a purge at any moment shows either in this audit or in the next. */
bool group_audit(struct group *g, struct group_audit *audit, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct api_result info;
    if (!ask_stream(g, &scratch, S(""), &info, err))
        return false;
    uint64_t last = api_number(info, "state.last_seq");
    if (!group_ask(g, &scratch, &g->cases, &info, err))
        return false;
    uint64_t floor = bookmark_floor(info, last);
    if (!group_ask(g, &scratch, &g->accounts, &info, err))
        return false;
    struct bookmark was = bookmark_of(info);
    floor = max_size(was.read, min_size(floor, bookmark_floor(info, last)));
    if (!ask_stream(g, &scratch, S("{\"deleted_details\":true}"), &info, err))
        return false;

    *audit = (struct group_audit){.was = was,
                                  .next = {floor, bookmark_removed_after(info, floor), true},
                                  .made_ns = stream_made_ns(info)};
    audit->is_replaced = audit->made_ns != g->made_ns;
    uint64_t removed = bookmark_removed_after(info, was.read);
    *(was.is_set ? &audit->removed_unread : &audit->removed_earlier) =
        removed - min_size(removed, was.counted);
    return true;
}

bool group_move_on(struct group *g, const struct group_audit *audit, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct api_result info;
    g->made_ns = audit->made_ns;
    return slice_equal(bookmark_text(&scratch, audit->was), bookmark_text(&scratch, audit->next)) ||
           put_consumer(g, &scratch, &g->accounts, audit->next, &info, err) || may_be_mended(info, err);
}
