#include "replay/play.h"

#include "core/base/clock.h"
#include "replay/sign.h"
#include "replay/verdict/verdict.h"

/* These stop an agent that is caught in a loop from filling memory. */
enum { MAX_CALLS = 5000, MAX_CASE_BYTES = 256 * 1024 * 1024 };

/* A dying process closes its sockets a moment before its exit is reported. */
#define EXIT_NOTICE_NS (250 * NS_PER_MS)

static const struct message *as_stored(void *user, struct arena *arena, const struct message *request)
{
    struct play *play = user;
    AUTO_CASE struct agent_case *lone = case_new();
    case_borrow_surrogates(lone, play->candidate);
    struct turn *turn = list_push(&lone->arena, &lone->turns);
    struct call *call = list_push(&lone->arena, &turn->calls);
    call->request = message_copy(&lone->arena, request);
    redact_case(play->agent->redactor, lone);
    return message_copy(arena, call->request);
}

void play_init(struct play *play, struct agent *agent, const struct agent_case *recorded)
{
    struct agent_case *candidate = case_new();
    candidate->id = recorded->id;
    candidate->verdict = arena_new(&candidate->arena, struct verdict);
    case_borrow_surrogates(candidate, recorded);
    /* A run can be replayed in its turn, and is no surer than the recording that it came from. */
    EACH (doubt, recorded->doubts)
        case_add_doubt(candidate, *doubt);
    *play = (struct play){.agent = agent, .recorded = recorded, .candidate = candidate};
    play->live = (struct live_calls){.recorded = recorded, .candidate = candidate, .shift = &play->shift};
    play->sink = sink_new(&(struct sink_options){recorded, candidate, &play->aliases,
                                                 recorded->redacted ? as_stored : NULL, play,
                                                 .catalog = &agent->catalog, .world = agent->options->world});
    play->tenants =
        (struct tenant_calls){agent->options->world, play->sink, agent->redactor, candidate, &play->shift};
}

static bool is_runaway(const struct play *play)
{
    return play->calls >= MAX_CALLS || play->candidate->arena.held_bytes >= MAX_CASE_BYTES;
}

const struct message *play_call(struct play *play, struct message *request, struct arena *arena)
{
    arena_absorb(&play->candidate->arena, arena);
    if (is_runaway(play))
        return NULL;
    shift_stamp(&play->shift, &play->candidate->arena, request);
    const struct call *call = sink_answer(play->sink, request);
    play->calls++;
    play->acted_late = play->acted_late || (play->lingering && call->kind == CALL_WRITE);
    if (call->kind != CALL_TELEMETRY)
        play->last_call_ns = clock_monotonic_ns();
    return call->response;
}

bool play_relays(struct play *play, struct message *request, struct arena *arena, struct relay_plan *plan)
{
    if (is_runaway(play) || !play->candidate->turns.count ||
        !(live_decide(&play->live, request, plan) || tenant_decide(&play->tenants, request, plan)))
        return false;
    const struct turn *turn = &play->candidate->turns.items[play->candidate->turns.count - 1];
    play->acted_late =
        play->acted_late || (play->lingering && turn->calls.items[turn->calls.count - 1].kind == CALL_WRITE);
    shift_stamp(&play->shift, &play->candidate->arena, request);
    play->calls++;
    play_more(play, arena);
    return true;
}

void play_more(struct play *play, struct arena *arena)
{
    arena_absorb(&play->candidate->arena, arena);
    shift_stamp_ends(&play->shift);
    play->last_call_ns = clock_monotonic_ns();
}

void play_violation(struct play *play, struct slice address, const char *what)
{
    AUTO_ARENA struct arena scratch = {0};
    case_add_violation(play->candidate, S("boundary"),
                       arena_printf(&scratch, "traffic for %.*s was refused: it was %s", FMT(address), what));
}

/* Ends the case with an error, and the agent with it. `what` is blamed only if nothing graver has happened.
 */
static bool break_down(struct play *play, const char *what)
{
    struct arena *arena = &play->candidate->arena;
    struct verdict *verdict = play->candidate->verdict;
    what = play->agent->exit[0] ? play->agent->exit : is_runaway(play) ? "made calls without end" : what;
    verdict->outcome = OUTCOME_ERROR;
    verdict->reason = arena_printf(arena, "the agent %s in turn %zu", what, play->candidate->turns.count);
    play->needs_restart = true;
    return false;
}

static bool wait_until(struct play *play, int64_t deadline_ns)
{
    return !is_runaway(play) && agent_wait(play->agent, deadline_ns);
}

static bool lose_connection(struct play *play, const char *what)
{
    for (int64_t deadline_ns = clock_monotonic_ns() + EXIT_NOTICE_NS; wait_until(play, deadline_ns);)
        continue;
    return break_down(play, what);
}

static bool time_out(struct play *play, const char *what)
{
    double seconds = (double)play->agent->options->turn_timeout_ns / (double)NS_PER_SECOND;
    return break_down(play, arena_printf(&play->candidate->arena, "%s %g s (--timeout)", what, seconds).ptr);
}

static int64_t later_of(int64_t a_ns, int64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

/* Time spent waiting for a live model or a tenant is not the agent's. */
static int64_t held_up_until_ns(const struct play *play, int64_t since_ns)
{
    if (play->live.in_flight || play->tenants.in_flight)
        return clock_monotonic_ns();
    return later_of(since_ns, later_of(play->live.returned_ns, play->tenants.returned_ns));
}

static bool wait_for_quiet(struct play *play, int64_t quiet_ns)
{
    int64_t started_ns = clock_monotonic_ns();
    while (wait_until(play, later_of(held_up_until_ns(play, started_ns), play->last_call_ns) + quiet_ns))
        if (play->last_call_ns - held_up_until_ns(play, started_ns) > play->agent->options->turn_timeout_ns)
            return time_out(play, "was still making calls after");
    return (!play->agent->exit[0] && !is_runaway(play)) || break_down(play, "ended");
}

/* The longest that production paused before a call that it made after its response; -1 if it made none. */
static int64_t longest_late_pause_ns(const struct turn *turn)
{
    if (!turn->response || !turn->response->ended_ns)
        return -1;
    int64_t longest_ns = -1, busy_until_ns = turn->response->ended_ns;
    EACH (call, turn->calls) {
        if (call->kind == CALL_TELEMETRY)
            continue;
        if (call->request->started_ns > turn->response->ended_ns)
            longest_ns = later_of(longest_ns, later_of(call->request->started_ns - busy_until_ns, 0));
        if (call->response)
            busy_until_ns = later_of(busy_until_ns, call->response->ended_ns);
    }
    return longest_ns;
}

static bool wait_for_background_work(struct play *play, const struct turn *recorded,
                                     const struct message *response)
{
    const struct replay_options *options = play->agent->options;
    int64_t pause_ns = longest_late_pause_ns(recorded);
    if (response->status != 202 && pause_ns < 0 && !sink_awaits_actions(play->sink))
        return true;
    pause_ns = pause_ns < options->turn_timeout_ns ? later_of(pause_ns, 0) : options->turn_timeout_ns;
    return wait_for_quiet(play, options->quiet_ns + pause_ns);
}

static bool may_stay_open(const struct turn *recorded)
{
    return message_is_websocket(recorded->request) || (recorded->response && recorded->response->unfinished);
}

/* A socket, or a stream that production never ended either, is over once it falls silent. */
static int64_t response_deadline_ns(const struct play *play, const struct turn *recorded,
                                    const struct fetch *fetch, int64_t sent_ns)
{
    int64_t limit_ns = held_up_until_ns(play, sent_ns) + play->agent->options->turn_timeout_ns;
    if (!may_stay_open(recorded) || !fetch_silent_since_ns(fetch))
        return limit_ns;
    int64_t silent_ns = later_of(held_up_until_ns(play, fetch_silent_since_ns(fetch)), play->last_call_ns) +
                        play->agent->options->quiet_ns;
    return silent_ns < limit_ns ? silent_ns : limit_ns;
}

static struct message *with_headers(struct arena *arena, const struct message *request, header_list headers)
{
    struct message *sent = message_borrow(arena, request);
    sent->headers = (header_list){0};
    EACH (header, headers)
        message_add_header(arena, sent, header->name, header->value);
    const struct message given = {.headers = headers};
    EACH (header, request->headers)
        if (!message_header(&given, arena_copy(arena, header->name).ptr).ptr)
            message_add_header(arena, sent, header->name, header->value);
    return sent;
}

/* A turn may have been recorded in front of a proxy, with a TLS or an HTTP/2 that the agent never saw. */
static struct fetch_options way_to_send(const struct agent *agent, const struct message *request)
{
    return (struct fetch_options){
        .tls = !agent->speaks_plainly && slice_equal_nocase(request->scheme, S("https")),
        .http2 = message_is_grpc(request) || (request->http2 && !agent->speaks_plainly),
        .patience_ns = agent->options->quiet_ns,
    };
}

static bool send_turn(struct play *play, const struct turn *recorded, struct turn *turn)
{
    struct agent *agent = play->agent;
    struct arena *arena = &play->candidate->arena;
    struct error ignored;
    int fd = sandbox_connect(agent->sandbox, agent->options->port, &ignored);
    if (fd < 0)
        return lose_connection(play, "stopped listening");
    struct message *sent = with_headers(arena, turn->request, agent->options->headers);
    sign_request(arena, agent->options->signers, sent, turn->request->started_ns);
    struct fetch *fetch = fetch_start(&agent->loop, fd, sent, way_to_send(agent, turn->request));
    int64_t sent_ns = clock_monotonic_ns();
    while (!fetch_is_done(fetch) && wait_until(play, response_deadline_ns(play, recorded, fetch, sent_ns)))
        continue;
    bool ended = fetch_is_done(fetch), misheard = fetch_was_misheard(fetch);
    turn->response = fetch_finish(fetch, arena);
    shift_stamp(&play->shift, arena, turn->response);
    if (misheard && !agent->speaks_plainly) {
        agent->speaks_plainly = true;
        return send_turn(play, recorded, turn);
    }
    if (turn->response && (!turn->response->unfinished || may_stay_open(recorded)))
        return true;
    return ended ? lose_connection(play, "dropped the connection")
                 : time_out(play, "gave no whole response within");
}

static bool set_clock(struct play *play, const struct turn *recorded, struct turn *turn)
{
    int64_t now_ns = clock_wall_ns();
    turn->request->started_ns = turn->request->ended_ns = now_ns;
    if (!play->agent->options->sandbox.shifts_clock)
        return true;
    shift_to(&play->shift, recorded->request->started_ns, now_ns);
    shift_stamp(&play->shift, &play->candidate->arena, turn->request);
    return sandbox_shift_clock(play->agent->sandbox, play->shift.seconds) ||
           break_down(play, "could not be given the recorded time");
}

static bool play_turn(struct play *play, const struct turn *recorded)
{
    struct arena *arena = &play->candidate->arena;
    struct turn *turn = list_push(arena, &play->candidate->turns);
    turn->request = alias_apply_to_message(arena, &play->aliases, recorded->request);
    if (!play->only_last_turn_is_live ||
        recorded == &play->recorded->turns.items[play->recorded->turns.count - 1])
        play->live.live = play->agent->options->live;
    else
        play->candidate->verdict->lead_in_turns++;
    if (!set_clock(play, recorded, turn))
        return false;
    sink_begin_turn(play->sink, recorded);
    if (!send_turn(play, recorded, turn) || turn_failed(recorded->response, turn->response))
        return false;
    alias_learn_from_turn(arena, &play->aliases, play->recorded, recorded, turn->response);
    return wait_for_background_work(play, recorded, turn->response);
}

void play_turns(struct play *play, int64_t linger_ns)
{
    bool served = true;
    EACH (recorded, play->recorded->turns) {
        if (!recorded->request)
            continue;
        if (turn_obstacle(recorded) || !(served = play_turn(play, recorded)))
            break;
    }
    play->lingering = true;
    const struct replay_options *options = play->agent->options;
    if (options->has_next && !options->has_next(options->user))
        linger_ns = later_of(linger_ns, options->linger_ns + options->quiet_ns);
    if (play->candidate->turns.count && !play->needs_restart)
        served = wait_for_quiet(play, linger_ns) && served;
    server_cut_streams(play->agent->server);
    live_conclude(&play->live);
    tenant_conclude(&play->tenants);
    shift_stamp_ends(&play->shift);
    server_refuse_silent(play->agent->server);
    if (!served)
        play->candidate->verdict->agent_output = agent_last_output(play->agent, &play->candidate->arena);
}
