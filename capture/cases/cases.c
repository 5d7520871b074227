/* Where events come in. */
#include "capture/cases/held.h"

#include <assert.h>

static bool is_turn(const struct cases *cases, struct endpoint server)
{
    return !cases->options.port || server.port == cases->options.port;
}

static void on_begin(void *user, struct exchange *exchange)
{
    struct cases *cases = user;
    if (is_turn(cases, exchange->server))
        exchange->owner_data = turn_begin(cases, exchange);
    else
        exchange->owner_data = call_begin(cases, exchange);
}

static void on_end(void *user, struct exchange *exchange)
{
    struct cases *cases = user;
    if (is_turn(cases, exchange->server))
        turn_end(cases, exchange->owner_data, exchange);
    else
        call_end(cases, exchange->owner_data, exchange);
}

static void on_loss(void *user, struct endpoint client, struct endpoint server, int64_t from_ns,
                    int64_t until_ns)
{
    struct cases *cases = user;
    struct blind_spots *spots = &cases->blind_spots;
    /* The loss follows the last good packet, which is often the end of a turn. */
    struct span span = {from_ns + (from_ns < until_ns), until_ns};
    if (is_turn(cases, server))
        spans_add(&spots->lost_turns, span);
    else if (may_be_from_agent(spots, client))
        spans_add(&spots->lost_calls, span);
}

/* Other protocols (a database, SSH) are no calls in our sense: the sandbox has nothing to answer them with.
 */
static void on_unreadable(void *user, struct endpoint client, struct endpoint server,
                          enum unreadable_kind kind, int64_t now_ns)
{
    struct cases *cases = user;
    if (kind == UNREADABLE_TLS && !is_turn(cases, server) && may_be_from_agent(&cases->blind_spots, client))
        spans_add(&cases->blind_spots.undecrypted, (struct span){now_ns, now_ns});
}

const struct exchange_events cases_events = {
    .on_begin = on_begin,
    .on_end = on_end,
    .on_loss = on_loss,
    .on_unreadable = on_unreadable,
};

struct cases *cases_new(const struct cases_options *options)
{
    static const struct counter counters[] = {
#define X(name, meaning, fix) {#name, meaning, fix},
        CASES_COUNTERS(X)
#undef X
    };
    struct cases *cases = must_alloc(sizeof(*cases));
    cases->options = *options;
    memcpy(cases->counters, counters, sizeof(counters));
    for (size_t phase = 0; phase < COUNT_OF(cases->turns); phase++)
        TAILQ_INIT(&cases->turns[phase]);
    for (size_t stature = 0; stature < STATURE_COUNT; stature++)
        TAILQ_INIT(&cases->by_stature[stature]);
    TAILQ_INIT(&cases->waiting);
    /* A turn that begins within --settle may take as long again to end. */
    cases->departures.keep_ns = time_after(options->settle_ns, options->settle_ns);
    return cases;
}

void cases_free(struct cases *cases)
{
    assert(cases->held_bytes == 0);
    map_free(&cases->waiting_by_serial);
    map_free(&cases->traces);
    map_free(&cases->handles);
    map_free(&cases->by_name);
    map_free(&cases->by_wider_name);
    catalog_free(&cases->catalog);
    agenda_free(&cases->agenda);
    departures_free(&cases->departures);
    beginnings_free(&cases->beginnings);
    blind_spots_free(&cases->blind_spots);
    free(cases);
}

void cases_add_agent_address(struct cases *cases, struct endpoint host)
{
    agent_address_add(&cases->blind_spots, host);
}

bool cases_is_outbound(void *user, struct endpoint client, struct endpoint server)
{
    const struct cases *cases = user;
    return server.port != cases->options.port && client.port != cases->options.port &&
           may_be_from_agent(&cases->blind_spots, client);
}

void cases_note_outage(struct cases *cases, int64_t from_ns, int64_t until_ns)
{
    spans_add(&cases->blind_spots.lost_turns, (struct span){from_ns, until_ns});
    spans_add(&cases->blind_spots.lost_calls, (struct span){from_ns, until_ns});
}

void cases_change_filters(struct cases *cases, struct capture_rules rules)
{
    rules.trace_header = cases->options.rules.trace_header;
    rules.conversation = cases->options.rules.conversation;
    cases->options.rules = rules;
}

void cases_tick(struct cases *cases, int64_t now_ns)
{
    /* Not the latest time so far: one packet stamped years ahead would then stop the clock. */
    cases->now_ns = now_ns;
    waiting_decide_ripe(cases);
    turns_age(cases);
    settle_due_cases(cases);
}

void cases_finish(struct cases *cases, bool damaged)
{
    assert(TAILQ_EMPTY(&cases->turns[TURN_OPEN]));
    /* What these turns went on to do, we will never see. */
    struct held_turn *turn;
    TAILQ_FOREACH (turn, &cases->turns[TURN_WORKING], link)
        turn->has_gap |= damaged || !turn->response || turn->response->unfinished;
    settle_all_cases(cases);
}

struct counters cases_counters(const struct cases *cases)
{
    return (struct counters){cases->counters, COUNT_OF(cases->counters)};
}

uint64_t cases_held_bytes(const struct cases *cases)
{
    return cases->held_bytes;
}
