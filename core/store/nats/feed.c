/* A feed is a durable pull consumer, asked for one message at a time so that none waits behind a slow case.
 */
#include "core/store/feed.h"

#include "core/base/clock.h"
#include "core/store/nats/jetstream.h"
#include "core/store/nats/keeper.h"

#include <inttypes.h>
#include <poll.h>

#define DEFAULT_ACK_WAIT_NS (30 * NS_PER_SECOND)
#define SHORTEST_ACK_WAIT_NS (500 * NS_PER_MS)
#define LONGEST_PULL_NS (30 * NS_PER_SECOND)
#define RETRY_NS (200 * NS_PER_MS)
#define ACCOUNTS_EVERY_NS NS_PER_SECOND

enum { MAX_ACK_PENDING = 65536 };
enum { TAKEN, REDELIVERED, UNREADABLE, GIVEN_UP, OUTAGES, COUNTER_COUNT };

static const struct counter counter_rows[COUNTER_COUNT] = {
    [TAKEN] = {"feed_taken", "cases were taken from the stream"},
    [REDELIVERED] = {"feed_redelivered", "of them had been handed out before"},
    [UNREADABLE] = {"feed_unreadable", "messages could not be read", "'understudy verify URL' lists them"},
    [GIVEN_UP] = {"feed_given_up", "cases were given up, since no taker ever finished them",
                  "they are still in the stream: replay each alone, with --case"},
    [OUTAGES] = {"feed_outages", "times the server went away"},
};

/* A consumer follows one subject, so a group has two. */
struct consumer {
    const char *name;
    struct slice subject;
    struct slice scope; /* of its receipts' ids */
    int64_t ack_wait_ns;
};

struct feed {
    struct arena arena;
    struct stream_address address;
    struct consumer cases, accounts;
    struct client client;
    struct keeper *keeper;
    int64_t accounts_due_ns;
    struct buffer account;
    bool gives_up, was_drained, is_away;
    struct error why_away;
    struct counter counters[COUNTER_COUNT];
};

static bool read_ack_wait(int64_t *ack_wait_ns, struct error *err)
{
    struct slice text = slice_of(getenv("UNDERSTUDY_ACK_WAIT"));
    if (*ack_wait_ns)
        return true;
    *ack_wait_ns = DEFAULT_ACK_WAIT_NS;
    return text.len == 0 || (duration_parse(text, ack_wait_ns) && *ack_wait_ns >= SHORTEST_ACK_WAIT_NS) ||
           fail(err, "UNDERSTUDY_ACK_WAIT must be a time of at least 500ms, such as 30s");
}

/* The server's own limit on deliveries drops a message without a word, so the count is kept here instead. */
static bool make_consumer(struct feed *feed, struct arena *arena, const struct consumer *consumer,
                          struct api_result *info, struct error *err)
{
    struct slice config = arena_printf(
        arena,
        "{\"stream_name\":\"%s\",\"config\":{\"durable_name\":\"%s\",\"deliver_policy\":\"all\","
        "\"ack_policy\":\"explicit\",\"filter_subject\":\"%s\",\"max_deliver\":-1,"
        "\"ack_wait\":%" PRId64 ",\"max_ack_pending\":%d}}",
        feed->address.name, consumer->name, consumer->subject.ptr, consumer->ack_wait_ns, MAX_ACK_PENDING);
    return jetstream_call(&feed->client, arena, "CONSUMER.DURABLE.CREATE", consumer->name, config, info, err);
}

static bool find_consumer(struct feed *feed, struct consumer *consumer, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct api_result info;
    if (!jetstream_call(&feed->client, &scratch, "CONSUMER.INFO", consumer->name, S(""), &info, err) &&
        (info.code != API_NO_CONSUMER || !make_consumer(feed, &scratch, consumer, &info, err)))
        return false;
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
              feed->address.url);
    return fail_hint(
        err, "it must pull %s, acknowledge explicitly within 500ms or more, and allow over %d deliveries",
        consumer->subject.ptr, FEED_MAX_DELIVERIES);
}

/* Makes what is missing, so that takers may start before the first writer. */
static bool join_group(struct feed *feed, struct error *err)
{
    struct stream_state stream;
    if (!jetstream_find(&feed->client, MISSING_IS_MADE, &stream, err) ||
        !find_consumer(feed, &feed->cases, err))
        return false;
    feed->accounts.ack_wait_ns = feed->cases.ack_wait_ns;
    return find_consumer(feed, &feed->accounts, err);
}

static void name_consumers(struct feed *feed, const char *group)
{
    struct arena *arena = &feed->arena;
    const char *stream = feed->address.name;
    feed->cases = (struct consumer){arena_copy(arena, slice_of(group)).ptr,
                                    arena_printf(arena, SUBJECT_PREFIX "%s.case", stream),
                                    arena_printf(arena, "%s %s", stream, group), feed->cases.ack_wait_ns};
    feed->accounts =
        (struct consumer){arena_printf(arena, "%s~accounts", group).ptr,
                          arena_printf(arena, SUBJECT_PREFIX "%s.record", stream), slice_of(stream)};
}

static bool check_group(const char *group, struct error *err)
{
    size_t len = 0;
    while (is_alnum(group[len]) || group[len] == '-' || group[len] == '_')
        len++;
    return (len > 0 && len <= MAX_STREAM_NAME_BYTES && !group[len]) ||
           fail(err, "a group's name is up to %d letters, digits, - and _", MAX_STREAM_NAME_BYTES);
}

static bool start(struct feed *feed, const char *url, const char *group, struct error *err)
{
    if (!stream_address_parse(&feed->address, &feed->arena, url, err) || !check_group(group, err) ||
        !read_ack_wait(&feed->cases.ack_wait_ns, err))
        return false;
    name_consumers(feed, group);
    return join_group(feed, err) &&
           (feed->keeper = keeper_open(&feed->address, feed->cases.ack_wait_ns, err));
}

struct feed *feed_open(const char *url, struct feed_terms terms, struct error *err)
{
    struct feed *feed = must_alloc(sizeof(*feed));
    feed->client.address = &feed->address;
    feed->cases.ack_wait_ns = terms.ack_wait_ns;
    feed->gives_up = terms.gives_up;
    memcpy(feed->counters, counter_rows, sizeof(counter_rows));
    if (!start(feed, url, terms.group, err))
        feed_close(TAKE(feed));
    return feed;
}

struct delivery_facts {
    uint64_t count, sequence;
    struct slice stored_at;
};

/* $JS.ACK.[DOMAIN.ACCOUNT.]STREAM.CONSUMER.COUNT.SEQUENCE.CONSUMER-SEQUENCE.TIME.PENDING[.MORE] */
static bool read_reply_subject(struct slice subject, struct delivery_facts *facts)
{
    enum { SHORT_FORM_TOKENS = 9 };
    struct slice tokens[SHORT_FORM_TOKENS + 2] = {0};
    size_t count = 0;
    while (subject.len && count < COUNT_OF(tokens))
        tokens[count++] = slice_cut(&subject, '.');
    const struct slice *numbers = tokens + (count == SHORT_FORM_TOKENS ? 4 : 6);
    facts->stored_at = numbers[3];
    return slice_to_u64(numbers[0], &facts->count) && slice_to_u64(numbers[1], &facts->sequence);
}

/* False, with `err`, if it has no case to play. */
static bool is_playable(struct feed *feed, struct delivery_facts facts, const struct agent_case *c,
                        struct error *err)
{
    if (c && (!feed->gives_up || facts.count <= FEED_MAX_DELIVERIES))
        return true;
    if (c)
        error_set(err, "case %.*s is given up: it was handed out %d times and never finished", FMT(c->id),
                  FEED_MAX_DELIVERIES);
    else
        error_set(err, "it holds no case");
    return fail_while(err, "%s, message %" PRIu64, feed->address.url, facts.sequence);
}

/* FEED_IDLE if we hold that message already. */
static enum feed_result take(struct feed *feed, const struct consumer *from, struct answer answer,
                             struct agent_case **c, struct receipt **receipt, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct delivery_facts facts;
    if (!read_reply_subject(answer.reply_to, &facts)) {
        error_set(err, "the server of %s refuses to hand out a case, with status %d", feed->address.url,
                  answer.status);
        err->machine = true;
        return FEED_FAILED;
    }
    struct stored message = {facts.sequence, .data = arena_copy(&scratch, answer.data),
                             .previous = arena_copy(&scratch, answer.previous)};

    struct slice name =
        answer.id.len ? answer.id
                      : arena_printf(&scratch, "%" PRIu64 " %.*s", facts.sequence, FMT(facts.stored_at));
    struct receipt *taken =
        keeper_take(feed->keeper, parcel_id_text(&scratch, parcel_id_of(from->scope, name)), facts.sequence,
                    answer.reply_to);
    if (!taken)
        return FEED_IDLE;
    struct parcel_content content = {0};
    enum unpacking unpacking = jetstream_unpack(&feed->client, &scratch, &message, &content, err);
    if (unpacking == UNPACK_INTERRUPTED) {
        keeper_settle(feed->keeper, taken, FATE_RELEASED);
        return FEED_FAILED;
    }
    if (unpacking == UNPACKED && from == &feed->accounts && !content.c) {
        feed->account.len = 0;
        buffer_add(&feed->account, content.account);
        *receipt = taken;
        return FEED_ACCOUNT;
    }
    if (unpacking == UNPACK_DAMAGED || !is_playable(feed, facts, content.c, err)) {
        feed->counters[content.c ? GIVEN_UP : UNREADABLE].value++;
        case_free(content.c);
        keeper_settle(feed->keeper, taken, FATE_ACKNOWLEDGED);
        return FEED_SKIPPED;
    }
    feed->counters[TAKEN].value++;
    feed->counters[REDELIVERED].value += facts.count > 1;
    *c = content.c;
    *receipt = taken;
    return FEED_CASE;
}

/* The server ends the wait, and not we: a message sent as we stopped listening would count as handed out. */
static enum feed_result pull(struct feed *feed, const struct consumer *from, int64_t wait_ns,
                             struct agent_case **c, struct receipt **receipt, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct request request = {
        .subject =
            arena_printf(&scratch, "$JS.API.CONSUMER.MSG.NEXT.%s.%s", feed->address.name, from->name).ptr,
        .data = wait_ns >= NS_PER_MS
                    ? arena_printf(&scratch, "{\"batch\":1,\"expires\":%" PRId64 "}", wait_ns)
                    : S("{\"batch\":1,\"no_wait\":true}"),
        .extra_wait_ns = wait_ns};
    struct answer answer;
    if (!client_ask(&feed->client, request, &answer, err))
        return FEED_FAILED;
    if (answer.status == STATUS_NO_MESSAGES || answer.status == STATUS_EXPIRED)
        return FEED_IDLE;
    return take(feed, from, answer, c, receipt, err);
}

/* Here `held_by_others` counts ours too. */
static bool ask_backlog(struct feed *feed, const struct consumer *of, struct feed_backlog *backlog,
                        struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct api_result info;
    if (!jetstream_call(&feed->client, &scratch, "CONSUMER.INFO", of->name, S(""), &info, err)) {
        err->machine |=
            info.code == API_NO_CONSUMER || info.code == API_NO_STREAM; /* we will make them again */
        return false;
    }
    *backlog = (struct feed_backlog){api_number(info, "num_pending"), api_number(info, "num_ack_pending")};
    return true;
}

static enum feed_result look_whether_drained(struct feed *feed, struct error *err)
{
    struct feed_backlog left;
    keeper_catch_up(feed->keeper);
    if (!ask_backlog(feed, &feed->cases, &left, err))
        return FEED_FAILED;
    if (left.waiting || left.held_by_others)
        return FEED_IDLE;
    if (!ask_backlog(feed, &feed->accounts, &left, err))
        return FEED_FAILED;
    if (left.waiting || left.held_by_others)
        feed->accounts_due_ns = 0;
    return left.waiting || left.held_by_others ? FEED_IDLE : FEED_DRAINED;
}

bool feed_backlog(struct feed *feed, struct feed_backlog *backlog)
{
    struct error left_for_feed_next;
    keeper_catch_up(feed->keeper);
    uint64_t ours = keeper_count(feed->keeper);
    if (!client_is_open(&feed->client) || !ask_backlog(feed, &feed->cases, backlog, &left_for_feed_next))
        return false;
    backlog->held_by_others -= min_size(backlog->held_by_others, ours);
    return true;
}

/* That it is drained is said at once the first time, and after the whole wait from then on. */
static enum feed_result try_next(struct feed *feed, int64_t wait_ns, struct agent_case **c,
                                 struct receipt **receipt, struct error *err)
{
    if (!client_is_open(&feed->client) && !join_group(feed, err))
        return FEED_FAILED;
    enum feed_result result = FEED_IDLE;
    if (clock_monotonic_ns() >= feed->accounts_due_ns) {
        if ((result = pull(feed, &feed->accounts, 0, c, receipt, err)) != FEED_IDLE)
            return result;
        feed->accounts_due_ns = clock_monotonic_ns() + ACCOUNTS_EVERY_NS;
    }
    if (!feed->was_drained && (result = pull(feed, &feed->cases, 0, c, receipt, err)) == FEED_IDLE)
        result = look_whether_drained(feed, err);
    if (result == FEED_IDLE && (wait_ns > 0 || feed->was_drained) &&
        (result = pull(feed, &feed->cases, wait_ns, c, receipt, err)) == FEED_IDLE)
        result = look_whether_drained(feed, err);
    return result;
}

enum feed_result feed_next(struct feed *feed, int64_t timeout_ns, struct agent_case **c,
                           struct receipt **receipt, struct error *err)
{
    int64_t wait_ns = timeout_ns < 0 ? 0 : timeout_ns < LONGEST_PULL_NS ? timeout_ns : LONGEST_PULL_NS;
    enum feed_result result = try_next(feed, wait_ns, c, receipt, err);
    bool is_away = result == FEED_FAILED && err->machine;
    feed->counters[OUTAGES].value += is_away && !feed->is_away;
    feed->is_away = is_away;
    feed->was_drained = result == FEED_DRAINED;
    if (!is_away)
        return result;
    feed->why_away = *err;
    client_close(&feed->client);
    poll(NULL, 0, (int)((wait_ns < RETRY_NS ? wait_ns : RETRY_NS) / NS_PER_MS));
    return FEED_IDLE;
}

struct slice feed_account(const struct feed *feed)
{
    return buffer_slice(&feed->account);
}

int64_t feed_ack_wait_ns(const struct feed *feed)
{
    return feed->cases.ack_wait_ns;
}

const struct error *feed_trouble(const struct feed *feed)
{
    return feed->is_away ? &feed->why_away : NULL;
}

void feed_acknowledge(struct feed *feed, struct receipt *receipt)
{
    keeper_settle(feed->keeper, receipt, FATE_ACKNOWLEDGED);
}

void feed_release(struct feed *feed, struct receipt *receipt)
{
    keeper_settle(feed->keeper, receipt, FATE_RELEASED);
}

struct counters feed_counters(struct feed *feed)
{
    return (struct counters){feed->counters, COUNTER_COUNT};
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    keeper_stop(feed->keeper);
    client_close(&feed->client);
    buffer_free(&feed->account);
    arena_free(&feed->arena);
    free(feed);
}
