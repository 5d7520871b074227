#include "replay/waiting.h"

#include "core/base/clock.h"

/* These stop an agent that is caught in a loop from filling memory. */
enum { MAX_CALLS = 5000, MAX_CASE_BYTES = 256 * 1024 * 1024 };

/* In one turn. An agent that tries again for ever must still run out of time. */
enum { MAX_EXCUSED_WAITS = 100 };

/* A dying process closes its sockets a moment before its exit is reported. */
#define EXIT_NOTICE_NS (250 * NS_PER_MS)

bool is_runaway(const struct play *play)
{
    return play->calls >= MAX_CALLS || play->candidate->arena.held_bytes >= MAX_CASE_BYTES;
}

bool is_stopped(const struct play *play)
{
    return sink_has_stopped(play->sink, play->worked_ns);
}

void check_time_at_call(const struct play *play, struct message *request)
{
    if (play->waiting_since_ns && sink_time_limit_ns(play->sink) < INT64_MAX &&
        sink_describe(play->sink, request).kind != CALL_TELEMETRY)
        sink_has_stopped(play->sink, play->worked_ns + clock_monotonic_ns() - play->waiting_since_ns);
}

bool break_down(struct play *play, const char *what)
{
    play->needs_restart = true;
    if (is_stopped(play))
        return false;
    struct arena *arena = &play->candidate->arena;
    struct verdict *verdict = play->candidate->verdict;
    what = play->agent->exit[0] ? play->agent->exit : is_runaway(play) ? "made calls without end" : what;
    verdict->outcome = OUTCOME_ERROR;
    verdict->reason = arena_printf(arena, "the agent %s in turn %zu", what, play->candidate->turns.count);
    return false;
}

static bool serve_until(struct play *play, int64_t deadline_ns)
{
    return !is_runaway(play) && !is_stopped(play) && agent_wait(play->agent, deadline_ns);
}

bool wait_until(struct play *play, int64_t deadline_ns)
{
    const struct person_at_keys *person = play->agent->options->person;
    if (person)
        person->watch(person->user, play->candidate);
    int64_t started_ns = clock_monotonic_ns(), left_ns = sink_time_limit_ns(play->sink) - play->worked_ns;
    bool ends_sooner = left_ns < deadline_ns - started_ns;
    play->waiting_since_ns = started_ns;
    bool goes_on = serve_until(play, ends_sooner ? started_ns + left_ns : deadline_ns);
    play->worked_ns += clock_monotonic_ns() - started_ns;
    play->waiting_since_ns = 0;
    return goes_on;
}

bool lose_connection(struct play *play, const char *what)
{
    for (int64_t deadline_ns = clock_monotonic_ns() + EXIT_NOTICE_NS; wait_until(play, deadline_ns);)
        continue;
    return break_down(play, what);
}

bool time_out(struct play *play, const char *what)
{
    double seconds = (double)play->agent->options->turn_timeout_ns / (double)NS_PER_SECOND;
    return break_down(play, arena_printf(&play->candidate->arena, "%s %g s (--timeout)", what, seconds).ptr);
}

const struct mishap *excuse_mishap(struct play *play, const struct message *request)
{
    const struct mishap *mishap = sink_mishap(play->sink, request);
    if (mishap && (mishap->delay_ns || mishap->back_off_ns))
        play->waits_imposed++;
    if (mishap && mishap->back_off_ns)
        play->backs_off_until_ns =
            later_of(play->backs_off_until_ns, clock_monotonic_ns() + mishap->back_off_ns);
    return mishap;
}

static int64_t held_by_faults_until_ns(const struct play *play)
{
    if (play->candidate->trial.faults.len == 0 || play->waits_imposed > MAX_EXCUSED_WAITS)
        return 0;
    int64_t now_ns = clock_monotonic_ns();
    return later_of(server_held_until_ns(play->agent->server),
                    play->backs_off_until_ns < now_ns ? play->backs_off_until_ns : now_ns);
}

int64_t held_up_until_ns(const struct play *play, int64_t since_ns)
{
    if (play->live.in_flight || play->tenants.in_flight)
        return clock_monotonic_ns();
    since_ns = later_of(since_ns, held_by_faults_until_ns(play));
    return later_of(since_ns, later_of(play->live.returned_ns, play->tenants.returned_ns));
}

bool wait_for_quiet(struct play *play, int64_t quiet_ns)
{
    int64_t started_ns = play->waiting_since_ns = clock_monotonic_ns();
    while (serve_until(play, later_of(held_up_until_ns(play, started_ns), play->last_call_ns) + quiet_ns))
        if (play->last_call_ns - held_up_until_ns(play, started_ns) > play->agent->options->turn_timeout_ns)
            return time_out(play, "was still making calls after");
    /* The silence at the end is of our making. */
    play->worked_ns += later_of(held_up_until_ns(play, started_ns), play->last_call_ns) - started_ns;
    play->waiting_since_ns = 0;
    return (!play->agent->exit[0] && !is_runaway(play) && !is_stopped(play)) || break_down(play, "ended");
}

/* A turn may have been recorded in front of a proxy, with a TLS or an HTTP/2 that the agent never saw. */
struct fetch_options way_to_send(const struct agent *agent, const struct message *request)
{
    return (struct fetch_options){
        .tls = !agent->speaks_plainly && slice_equal_nocase(request->scheme, S("https")),
        .http2 = message_is_grpc(request) || (request->http2 && !agent->speaks_plainly),
        .patience_ns = agent->options->quiet_ns,
    };
}
