#include "replay/play.h"

#include "core/base/clock.h"
#include "replay/sign.h"
#include "replay/verdict/verdict.h"
#include "replay/waiting.h"
#include "replay/webhooks/deliver.h"
#include "sink/ignore/ignore.h"

static const struct message *as_stored(void *user, struct arena *arena, const struct message *request)
{
    struct play *play = user;
    return redact_request_alike(play->agent->redactor, arena, play->candidate, request);
}

void play_init(struct play *play, struct agent *agent, struct agent_case *recorded,
               const struct scenario *scenario)
{
    struct agent_case *candidate = case_new();
    candidate->id = recorded->id;
    candidate->category = recorded->category;
    candidate->market = recorded->market;
    candidate->ignores = ignores_filter(agent->options->world);
    candidate->trial = recorded->trial;
    candidate->verdict = arena_new(&candidate->arena, struct verdict);
    case_borrow_surrogates(candidate, recorded);
    /* A run can be replayed in its turn, and is no surer than the recording that it came from. */
    EACH (doubt, recorded->doubts)
        case_add_doubt(candidate, *doubt);
    *play = (struct play){.agent = agent, .recorded = recorded, .candidate = candidate, .scenario = scenario};
    play->live = (struct live_calls){.recorded = recorded, .candidate = candidate, .shift = &play->shift};
    speaker_init(play, recorded);
    play->sink = sink_new(&(struct sink_options){
        recorded, candidate, &play->aliases, recorded->redacted ? as_stored : NULL, play,
        .catalog = &agent->catalog, .world = agent->options->world, .approver = scenario->approver,
        .answers = scenario->answers, .model = scenario->model});
    if (!scenario_put_state(scenario, play->sink))
        case_add_doubt(candidate, S("state-unkept"));
    play->live.sink = play->sink;
    play->tenants =
        (struct tenant_calls){agent->options->world, play->sink, agent->redactor, candidate, &play->shift};
    play->outbox = (struct outbox){agent->options->world, agent->options->key, candidate, &play->tenants};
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
    check_time_at_call(play, request);
    if (is_runaway(play) || !play->candidate->turns.count ||
        sink_budget_bars(play->sink, request, play->live.live) ||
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

/* An agent that falls silent with a webhook due may be waiting for it. False if it broke down over one. */
static bool await_response(struct play *play, const struct turn *recorded, const struct fetch *fetch)
{
    const struct replay_options *options = play->agent->options;
    int64_t patience_ns =
        options->quiet_ns < options->turn_timeout_ns / 2 ? options->quiet_ns : options->turn_timeout_ns / 2;
    for (int64_t since_ns = clock_monotonic_ns(); !fetch_is_done(fetch);) {
        if (outbox_due(&play->outbox) &&
            clock_monotonic_ns() > held_up_until_ns(play, play->last_call_ns) + patience_ns) {
            if (!deliver_due(play))
                return false;
            since_ns = clock_monotonic_ns();
        } else if (!wait_until(play, response_deadline_ns(play, recorded, fetch, since_ns))) {
            break;
        }
    }
    return true;
}

struct message *with_headers(struct arena *arena, const struct message *request, header_list headers)
{
    struct message *sent = message_borrow(arena, request);
    sent->headers = (header_list){0};
    EACH (header, headers)
        message_add_header(arena, sent, header->name, header->value);
    const struct message given = {.headers = headers};
    EACH (header, request->headers)
        if (!message_header(&given, arena_copy(arena, header->name).ptr).ptr &&
            !slice_equal_nocase(header->name, S(SCRIPT_HEADER)))
            message_add_header(arena, sent, header->name, header->value);
    return sent;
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
    bool is_well = await_response(play, recorded, fetch);
    bool ended = fetch_is_done(fetch), misheard = fetch_was_misheard(fetch);
    turn->response = fetch_finish(fetch, arena);
    shift_stamp(&play->shift, arena, turn->response);
    if (!is_well)
        return false;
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
    turn->request = alias_apply_to_message(arena, &play->aliases,
                                           scenario_request(play->scenario, recorded, play->candidate));
    if (!play->only_last_turn_is_live ||
        recorded == &play->recorded->turns.items[play->recorded->turns.count - 1])
        play->live.live = play->agent->options->live;
    else
        play->candidate->verdict->lead_in_turns++;
    if (!set_clock(play, recorded, turn))
        return false;
    sink_begin_turn(play->sink, recorded);
    outbox_begin_turn(&play->outbox, recorded);
    play->webhook_rounds = play->settled_rounds = play->waits_imposed = 0;
    if (!send_turn(play, recorded, turn) || is_stopped(play) ||
        turn_failed(recorded->response, turn->response))
        return false;
    alias_learn_from_turn(arena, &play->aliases, play->recorded, recorded, turn->response);
    return deliver_all(play) && wait_for_background_work(play, recorded, turn->response) &&
           deliver_all(play) && deliver_turn_again(play);
}

void play_turns(struct play *play, int64_t linger_ns)
{
    bool served = true;
    for (size_t i = 0; i < play->recorded->turns.count || speaker_add_turn(play); i++) {
        const struct turn *recorded = &play->recorded->turns.items[i];
        if (!recorded->request)
            continue;
        if (turn_obstacle(recorded) || !(served = play_turn(play, recorded)))
            break;
    }
    served = served && !play->needs_restart;
    if (served)
        speaker_conclude(play);
    play->lingering = true;
    const struct replay_options *options = play->agent->options;
    if (options->has_next && !options->has_next(options->user))
        linger_ns = later_of(linger_ns, options->linger_ns + options->quiet_ns);
    if (play->candidate->turns.count && !play->needs_restart)
        served = wait_for_quiet(play, linger_ns) && served && deliver_all(play);
    /* Whatever it still had in mind must not reach the next case. */
    play->needs_restart = play->needs_restart || is_stopped(play);
    server_cut_streams(play->agent->server);
    live_conclude(&play->live);
    tenant_conclude(&play->tenants);
    shift_stamp_ends(&play->shift);
    server_refuse_silent(play->agent->server);
    if (!served)
        play->candidate->verdict->agent_output = agent_last_output(play->agent, &play->candidate->arena);
}
