/* Turns exchanges into cases. It does no I/O, reads no clock, and belongs to one thread at a time. */
#pragma once

#include "capture/exchange.h"
#include "capture/rules.h"
#include "core/base/counter.h"
#include "core/base/key.h"
#include "core/case/case.h"

#define CASES_COUNTERS(X) \
    X(turns, "turns", NULL) \
    X(calls, "calls", NULL) \
    X(cases, "cases", NULL) \
    X(call_placed_by_content, "calls were given to one of several open turns by their content", NULL) \
    X(call_placed_by_time, "calls were given to a turn by their time alone, and may be another's", \
      "have the agent pass each turn's traceparent header on to its calls") \
    X(call_without_turn, "calls belong to no turn that was seen, so replay skips them", \
      "if the agent made them for a turn, have it pass that turn's traceparent header on") \
    X(call_before_any_turn, "exchanges with other ports were dropped while the agent's port had seen none", \
      "check --port") \
    X(call_refused, "calls that a server turned away untouched, and were repeated, were left out", NULL) \
    X(turn_health_check, "health checks were left out", "--keep-health-checks keeps them") \
    X(turn_superseded_poll, "polls that found a job still running, and were repeated, were left out", NULL) \
    X(turn_filtered_by_host, "turns were left out for their host", "see --host and --skip-host") \
    X(turn_filtered_by_path, "turns were left out for their path", "see --path and --skip-path") \
    X(call_filtered_by_host, "calls were left out for their host", "see --host and --skip-host") \
    X(call_filtered_by_path, "calls were left out for their path", "see --skip-path") \
    X(call_of_filtered_turn, "calls were left out with their turn", "see the turns left out above") \
    X(case_not_sampled, "cases were left out of the sample", "raise --sample") \
    X(case_not_sampled_exchanges, "turns and calls were in those cases", NULL) \
    X(case_cut_by_filter, \
      "cases lack an action, a model call or an earlier turn that a filter left out, and cannot be judged", \
      "filter only reads, telemetry and whole conversations") \
    X(call_shed, "calls were dropped because open turns had filled the memory", "raise --max-memory") \
    X(case_shed, "cases were dropped because unsettled cases had filled the memory", \
      "raise --max-memory, or shorten --settle") \
    X(case_shed_exchanges, "turns and calls were in those cases", NULL) \
    X(case_cut, \
      "conversations were stored before they were quiet, for their size or age; their later turns cannot " \
      "be judged", \
      "raise --max-memory, or check that --conversation does not join strangers") \
    X(case_settled_early, "cases were stored before --settle had passed, to make room", \
      "raise --max-memory if conversations went on, or the agent goes on working after it has answered") \
    X(case_with_gap, "cases may lack an exchange or a body, and cannot be judged", \
      "see the losses above; start capturing before the traffic, and stop after it") \
    X(case_with_uncertain_call, "cases may hold another's action or lack their own, and cannot be judged", \
      "have the agent pass each turn's traceparent header on to its calls") \
    X(case_without_beginning, "cases began before their first captured turn, and cannot be judged", \
      "expected as a capture starts; if it goes on, lengthen --settle, or raise --max-memory if cases made " \
      "room") \
    X(case_with_undecrypted_call, "cases overlap TLS traffic from the agent's host, and cannot be judged", \
      "give --keylog the agent's TLS secrets, or capture its plain leg to a sidecar or gateway")

enum cases_counter {
#define X(name, meaning, fix) CASES_##name,
    CASES_COUNTERS(X)
#undef X
        CASES_COUNTER_COUNT
};

struct cases_options {
    uint16_t port; /* the agent's; with 0, every exchange is a turn */
    int64_t settle_ns;
    uint64_t max_held_bytes;
    size_t max_case_bytes; /* past it a conversation is cut; 0 for no limit */
    bool stores_early;     /* a conversation that must make room is stored as far as it has got, not shed */
    struct capture_rules rules;
    const struct key *key; /* borrowed */
    /* Takes the case. The same events always give the same cases in the same order. */
    void (*on_case)(void *user, struct agent_case *c);
    void *user;
};

struct cases;

struct cases *cases_new(const struct cases_options *options);
/* Once an exchange has begun, call cases_finish() first. */
void cases_free(struct cases *cases);

/* Their `user` is the `struct cases`. on_begin() may be given a stand-in for the exchange that ends. */
extern const struct exchange_events cases_events;

/* Says that the agent may make calls from this address. The port does not matter. */
void cases_add_agent_address(struct cases *cases, struct endpoint host);
/* Whether the agent may have opened this connection. `user` is the `struct cases`. */
bool cases_is_outbound(void *user, struct endpoint client, struct endpoint server);
/* Says that no traffic at all could be seen between these times. */
void cases_note_outage(struct cases *cases, int64_t from_ns, int64_t until_ns);
/* Takes the filters and the sample from `rules`. How exchanges hang together stays as it was. */
void cases_change_filters(struct cases *cases, struct capture_rules rules);
/* Changes `max_held_bytes`, and makes room at once. */
void cases_fit_within(struct cases *cases, size_t bytes);
/* Lets time pass, and hands over the cases that have settled. */
void cases_tick(struct cases *cases, int64_t now_ns);
/* Hands over every case. All exchanges must have ended. `damaged`: the input broke off early. */
void cases_finish(struct cases *cases, bool damaged);

/* Indexed by `enum cases_counter`. */
struct counters cases_counters(const struct cases *cases);
uint64_t cases_held_bytes(const struct cases *cases);
