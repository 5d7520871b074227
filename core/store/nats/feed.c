/* A feed is a durable pull consumer, asked for one message at a time so that none waits behind a slow case.
 */
#include "core/store/feed.h"

#include "core/base/clock.h"
#include "core/store/nats/group.h"
#include "core/store/nats/keeper.h"

#include <inttypes.h>
#include <poll.h>

#define LONGEST_PULL_NS (30 * NS_PER_SECOND)
#define RETRY_NS (200 * NS_PER_MS)
#define ACCOUNTS_EVERY_NS NS_PER_SECOND
#define AUDIT_EVERY_NS (2 * NS_PER_SECOND)

enum {
    TAKEN,
    REDELIVERED,
    UNREADABLE,
    GIVEN_UP,
    OUTAGES,
    REMOVED_UNREAD,
    REMOVED_EARLIER,
    REPLACED,
    COUNTER_COUNT
};

static const struct counter counter_rows[COUNTER_COUNT] = {
    [TAKEN] = {"feed_taken", "cases were taken from the stream"},
    [REDELIVERED] = {"feed_redelivered", "of them had been handed out before"},
    [UNREADABLE] = {"feed_unreadable", "messages could not be read", "'understudy verify URL' lists them"},
    [GIVEN_UP] = {"feed_given_up", "cases were given up, since no taker ever finished them",
                  "they are still in the stream: replay each alone, with --case"},
    [OUTAGES] = {"feed_outages", "times the server went away"},
    [REMOVED_UNREAD] = {"feed_removed_unread",
                        "messages left the stream before this group was known to have read them",
                        "add workers, raise the stream's limits, and purge only what has been read"},
    [REMOVED_EARLIER] = {"feed_removed_earlier", "messages had left the stream before this group was made",
                         "start the workers sooner, or raise the stream's limits"},
    [REPLACED] = {"feed_stream_replaced", "times the stream was deleted, with all that waited in it",
                  "drain a stream before deleting it"},
};

struct feed {
    struct arena arena;
    struct stream_address address;
    struct client client;
    struct group group;
    struct group_audit audit; /* the last */
    struct keeper *keeper;
    int64_t accounts_due_ns, audit_due_ns;
    struct buffer account;
    bool gives_up, has_told_loss, was_drained, is_away;
    struct error why_away;
    struct counter counters[COUNTER_COUNT];
};

static bool start(struct feed *feed, const char *url, struct feed_terms terms, struct error *err)
{
    return stream_address_parse(&feed->address, &feed->arena, url, err) &&
           group_init(&feed->group, &feed->arena, &feed->client, terms.group, terms.ack_wait_ns, err) &&
           group_join(&feed->group, err) &&
           (feed->keeper = keeper_open(&feed->address, feed_ack_wait_ns(feed), err));
}

struct feed *feed_open(const char *url, struct feed_terms terms, struct error *err)
{
    struct feed *feed = must_alloc(sizeof(*feed));
    feed->client.address = &feed->address;
    feed->gives_up = terms.gives_up;
    memcpy(feed->counters, counter_rows, sizeof(counter_rows));
    if (!start(feed, url, terms, err))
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
        answer.id.len ? jetstream_plain_id(answer.id)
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
    if (unpacking == UNPACKED && from == &feed->group.accounts && !content.c) {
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
    if (!group_ask(&feed->group, &scratch, of, &info, err))
        return false;
    *backlog = (struct feed_backlog){api_number(info, "num_pending"), api_number(info, "num_ack_pending")};
    return true;
}

static enum feed_result look_whether_drained(struct feed *feed, struct error *err)
{
    struct feed_backlog left;
    keeper_catch_up(feed->keeper);
    if (!ask_backlog(feed, &feed->group.cases, &left, err))
        return FEED_FAILED;
    if (left.waiting || left.held_by_others)
        return FEED_IDLE;
    if (!ask_backlog(feed, &feed->group.accounts, &left, err))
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
    if (!client_is_open(&feed->client) ||
        !ask_backlog(feed, &feed->group.cases, backlog, &left_for_feed_next))
        return false;
    backlog->held_by_others -= min_size(backlog->held_by_others, ours);
    return true;
}

static bool has_loss(const struct group_audit *audit)
{
    return audit->removed_unread || audit->removed_earlier || audit->is_replaced;
}

/* Takers that find the same loss write the same account, which a report counts once. */
static void write_loss(struct feed *feed)
{
    const struct group_audit *audit = &feed->audit;
    const uint64_t found[] = {audit->removed_unread, audit->removed_earlier, audit->is_replaced};
    struct counter rows[COUNT_OF(found) + 1] = {
        {"unfinished", .value = audit->removed_unread || audit->is_replaced}};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        feed->counters[REMOVED_UNREAD + i].value += found[i];
        rows[i + 1] = counter_rows[REMOVED_UNREAD + i];
        rows[i + 1].value = found[i];
    }
    feed->account.len = 0;
    store_write_account(&feed->account, "partial", (struct counters){rows, COUNT_OF(rows)});
    feed->account.len--; /* its closing brace */
    buffer_printf(&feed->account, ",\"period\":\"%s-%" PRId64 "-%" PRIu64 "-%" PRIu64 "\"}",
                  feed->group.cases.name, audit->made_ns, audit->was.read, audit->was.counted);
}

/* Gives `if_whole`, unless the stream has lost something. */
static enum feed_result audit(struct feed *feed, enum feed_result if_whole, struct error *err)
{
    if (!group_audit(&feed->group, &feed->audit, err))
        return FEED_FAILED;
    feed->audit_due_ns = clock_monotonic_ns() + AUDIT_EVERY_NS;
    if (!has_loss(&feed->audit))
        return group_move_on(&feed->group, &feed->audit, err) ? if_whole : FEED_FAILED;
    write_loss(feed);
    feed->has_told_loss = true;
    error_set(err, "%s has lost messages that the group '%s' may not have read", feed->address.url,
              feed->group.cases.name);
    error_hint(err, "they expired, or were purged or deleted; the output has the count");
    return FEED_LOSS;
}

static bool catch_up_with_server(struct feed *feed, struct error *err)
{
    if (!client_is_open(&feed->client)) {
        feed->audit_due_ns = 0;
        if (!group_join(&feed->group, err))
            return false;
    }
    if (feed->has_told_loss && !group_move_on(&feed->group, &feed->audit, err))
        return false;
    feed->has_told_loss = false;
    return true;
}

bool feed_is_drained(struct feed *feed)
{
    struct error ignored;
    struct group_audit now;
    keeper_catch_up(feed->keeper);
    return client_is_open(&feed->client) && catch_up_with_server(feed, &ignored) &&
           group_audit(&feed->group, &now, &ignored) && !has_loss(&now) &&
           group_move_on(&feed->group, &now, &ignored) &&
           look_whether_drained(feed, &ignored) == FEED_DRAINED;
}

/* That it is drained is said at once the first time, and after the whole wait from then on. */
static enum feed_result try_next(struct feed *feed, int64_t wait_ns, struct agent_case **c,
                                 struct receipt **receipt, struct error *err)
{
    if (!catch_up_with_server(feed, err))
        return FEED_FAILED;
    enum feed_result result = FEED_IDLE;
    if (clock_monotonic_ns() >= feed->audit_due_ns && (result = audit(feed, FEED_IDLE, err)) != FEED_IDLE)
        return result;
    if (clock_monotonic_ns() >= feed->accounts_due_ns) {
        if ((result = pull(feed, &feed->group.accounts, 0, c, receipt, err)) != FEED_IDLE)
            return result;
        feed->accounts_due_ns = clock_monotonic_ns() + ACCOUNTS_EVERY_NS;
    }
    if (!feed->was_drained && (result = pull(feed, &feed->group.cases, 0, c, receipt, err)) == FEED_IDLE)
        result = look_whether_drained(feed, err);
    if (result == FEED_IDLE && (wait_ns > 0 || feed->was_drained) &&
        (result = pull(feed, &feed->group.cases, wait_ns, c, receipt, err)) == FEED_IDLE)
        result = look_whether_drained(feed, err);
    return result == FEED_DRAINED && !feed->was_drained ? audit(feed, result, err) : result;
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

bool feed_comes_from(const struct feed *feed, const char *path)
{
    AUTO_ARENA struct arena scratch = {0};
    struct error ignored;
    struct stream_address address;
    if (!stream_address_parse(&address, &scratch, path, &ignored) ||
        strcmp(address.name, feed->address.name) != 0)
        return false;
    AUTO(client_close) struct client other = {&address};
    struct stream_state stream;
    return jetstream_find(&other, MISSING_FAILS, &stream, &ignored) && stream.made_ns == feed->group.made_ns;
}

int64_t feed_ack_wait_ns(const struct feed *feed)
{
    return feed->group.cases.ack_wait_ns;
}

const struct error *feed_trouble(const struct feed *feed)
{
    return feed->is_away ? &feed->why_away : NULL;
}

void feed_acknowledge(struct feed *feed, struct receipt *receipt)
{
    keeper_settle(feed->keeper, receipt, FATE_ACKNOWLEDGED);
}

bool feed_has_missed_any(const struct feed *feed)
{
    const struct counter *c = feed->counters;
    return c[UNREADABLE].value || c[GIVEN_UP].value || c[REMOVED_UNREAD].value || c[REPLACED].value;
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
