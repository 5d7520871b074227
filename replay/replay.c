#include "replay/replay.h"

#include "core/base/clock.h"
#include "core/case/operation.h"
#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"
#include "replay/each_turn.h"
#include "replay/expect/expect.h"
#include "replay/ledger.h"
#include "replay/play.h"
#include "replay/rewind/rewind.h"
#include "replay/sign.h"
#include "replay/verdict/verdict.h"
#include "replay/waiting.h"
#include "sink/injection/injection.h"
#include "sink/state/state.h"
#include "sink/tools/tools.h"

#define COUNTERS(X) \
    X(agent_restarts, "times the agent was started again", NULL) \
    X(agent_failed_starts, "times the agent did not start, and was tried again later", NULL) \
    X(calls_outside_cases, "calls were made while no case was playing, and got stand-in answers", NULL) \
    X(actions_outside_cases, "actions were proposed while no case was playing, and were not judged", \
      "they come from the agent's start-up, or too long after a case: raise --linger to see them in their " \
      "case") \
    X(refused_outside_cases, \
      "connections or datagrams that were not HTTP were refused while no case was playing", \
      "the agent needs a service that the sandbox lacks, such as a database") \
    X(cases_without_time, "cases have no recorded time, and ran on the real clock", \
      "give the request of their first turn a \"started\" time") \
    X(refused_harmless, "connections or datagrams for a destination declared harmless were refused", NULL) \
    X(calls_without_turn, "recorded calls belong to no turn, and were not compared", \
      "they are production's own background work, or the capture could not place them")

#define AS_INDEX(name, meaning, fix) COUNT_##name,
#define AS_ROW(name, meaning, fix) {#name, meaning, fix},

enum { COUNTERS(AS_INDEX) COUNTER_COUNT };
enum { MAX_OUTSIDE_CALLS = 10, MAX_OPERATIONS = 64 };

#define FIRST_PAUSE_NS (250 * NS_PER_MS)
#define LONGEST_PAUSE_NS (30 * NS_PER_SECOND)

struct replayer {
    struct replay_options options;
    struct agent agent;
    struct play *play; /* NULL between cases */
    struct counter counters[COUNTER_COUNT];
    struct arena arena;
    slice_list outside_calls;
    LIST(struct message) operations; /* of the recorded actions met so far */
    const struct verdict *tried;     /* of the last play, before redaction; it lives as long as its case */
    bool has_played, acts_late;
};

static void remember_outside_call(struct replayer *r, const struct call *call)
{
    if (call->kind == CALL_TELEMETRY || r->outside_calls.count == MAX_OUTSIDE_CALLS)
        return;
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer text = {0};
    const struct message *m = call->request;
    redact_text(r->agent.redactor,
                arena_printf(&scratch, "%s %.*s %.*s%.*s", call_kind_names[call->kind], FMT(m->method),
                             FMT(m->host), FMT(target_path(m->target))),
                &text);
    EACH (known, r->outside_calls)
        if (slice_equal(*known, buffer_slice(&text)))
            return;
    *list_push(&r->arena, &r->outside_calls) = buffer_move(&text, &r->arena);
}

/* An agent may fetch a token or a schema as it starts. It gets what it would in a case with no recording. */
static const struct message *answer_outside_case(struct replayer *r, struct message *request,
                                                 struct arena *arena)
{
    AUTO_CASE struct agent_case *nothing = case_new();
    AUTO_CASE struct agent_case *discarded = case_new();
    const struct call *call =
        sink_answer(sink_new(&(struct sink_options){nothing, discarded, &(alias_list){0},
                                                    .catalog = &r->agent.catalog, .world = r->options.world}),
                    request);
    r->counters[call->kind == CALL_WRITE ? COUNT_actions_outside_cases : COUNT_calls_outside_cases].value++;
    remember_outside_call(r, call);
    return message_copy(arena, call->response);
}

static void learn_from_case(void *user, struct agent_case *c)
{
    struct replayer *r = user;
    if (c->redacted && r->options.rules)
        redact_stored_case(r->agent.redactor, c);
    catalog_learn_case(&r->agent.catalog, c);
}

/* An agent lists its tools as it starts, when no case has been read. */
static void preview_for_mcp(struct replayer *r, const struct message *request)
{
    const struct preview *preview = &r->options.preview;
    if (r->agent.has_previewed || !preview->run || !mcp_request_is_upkeep(request))
        return;
    r->agent.has_previewed = true;
    preview->run(preview->source, learn_from_case, r);
}

static const struct message *on_request(void *user, struct message *request, struct arena *arena)
{
    struct replayer *r = user;
    preview_for_mcp(r, request);
    return r->play ? play_call(r->play, request, arena) : answer_outside_case(r, request, arena);
}

static void on_refused(void *user, struct slice address, const char *what)
{
    struct replayer *r = user;
    bool harmless = ledger_is_harmless(r->options.ledger, address);
    if (r->play && !harmless) {
        play_violation(r->play, address, what);
        return;
    }
    r->counters[harmless ? COUNT_refused_harmless : COUNT_refused_outside_cases].value++;
    ledger_note_refusal(r->options.ledger, r->agent.redactor, address, what);
}

static bool is_duplex(void *user, const struct message *request)
{
    struct replayer *r = user;
    return r->play && sink_is_duplex(r->play->sink, request);
}

static void on_more(void *user, struct arena *arena)
{
    struct replayer *r = user;
    if (r->play)
        play_more(r->play, arena);
}

static bool relays(void *user, struct message *request, struct arena *arena, struct relay_plan *plan)
{
    struct replayer *r = user;
    return r->play && play_relays(r->play, request, arena, plan);
}

static const struct mishap *mishap(void *user, const struct message *request)
{
    struct replayer *r = user;
    return r->play ? excuse_mishap(r->play, request) : NULL;
}

struct replayer *replayer_new(const struct replay_options *options, struct error *err)
{
    static const struct server_events events = {on_request, on_refused, is_duplex, on_more, relays, mishap};
    struct replayer *r = must_alloc(sizeof(*r));
    *r = (struct replayer){.options = *options, .counters = {COUNTERS(AS_ROW)}};
    r->agent = (struct agent){.options = &r->options, .events = &events, .user = r};
    if (!agent_init(&r->agent, err)) {
        free(r);
        return NULL;
    }
    r->agent.redactor = redactor_new(options->key);
    redactor_follow(r->agent.redactor, options->rules);
    if (!agent_start(&r->agent, err))
        replayer_free(TAKE(r));
    return r;
}

void replayer_free(struct replayer *r)
{
    if (!r)
        return;
    agent_destroy(&r->agent);
    redactor_free(r->agent.redactor);
    catalog_free(&r->agent.catalog);
    arena_free(&r->arena);
    free(r);
}

bool case_is_replayable(const struct agent_case *c)
{
    EACH (turn, c->turns)
        if (turn->request)
            return true;
    return c->scenario.len; /* whose user has yet to speak */
}

void replayer_follow(struct replayer *r, const struct rules *rules)
{
    redactor_follow(r->agent.redactor, rules);
    r->options.rules = rules;
}

static bool start_again(struct replayer *r, struct error *err)
{
    const struct patience *patience = &r->options.patience;
    int64_t pause_ns = 0;
    while (!agent_start(&r->agent, err)) {
        error_prefix(err, "starting the agent again");
        if (!patience->on_trouble || r->agent.abandoned)
            return false;
        if (pause_ns == 0)
            patience->on_trouble(patience->user, err);
        r->counters[COUNT_agent_failed_starts].value++;
        pause_ns = pause_ns ? (int64_t)min_size(2 * (size_t)pause_ns, LONGEST_PAUSE_NS) : FIRST_PAUSE_NS;
        replayer_idle(r, pause_ns);
        if (r->agent.abandoned)
            return false;
    }
    if (pause_ns)
        patience->on_trouble(patience->user, NULL);
    return true;
}

static bool ensure_running(struct replayer *r, struct error *err)
{
    uv_run(&r->agent.loop, UV_RUN_NOWAIT);
    bool is_renewed = r->options.is_fresh && r->has_played;
    if (r->agent.sandbox && !r->agent.exit[0] && !is_renewed)
        return true;
    agent_stop(&r->agent);
    r->counters[COUNT_agent_restarts].value += !is_renewed;
    return start_again(r, err);
}

bool replayer_restart(struct replayer *r, struct error *err)
{
    if (r->options.is_fresh)
        return true; /* the next case does it */
    agent_stop(&r->agent);
    return start_again(r, err);
}

static bool learn_operation(struct replayer *r, const struct message *request)
{
    EACH (known, r->operations)
        if (requests_share_operation(known, request))
            return false;
    if (r->operations.count == MAX_OPERATIONS)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct slice body = operation_of(&scratch, request).name.len ? request->body : S("");
    *list_push(&r->arena, &r->operations) = (struct message){.method = arena_copy(&r->arena, request->method),
                                                             .host = arena_copy(&r->arena, request->host),
                                                             .target = arena_copy(&r->arena, request->target),
                                                             .body = arena_copy(&r->arena, body)};
    return true;
}

/* Whether it is the first case, or the first with one of its kinds of action. */
static bool breaks_new_ground(struct replayer *r, const struct agent_case *c)
{
    bool is_new = !r->has_played;
    r->has_played = true;
    EACH (turn, c->turns)
        EACH (call, turn->calls)
            if (call->kind == CALL_WRITE && learn_operation(r, call->request))
                is_new = true;
    return is_new;
}

/*
 * An action that comes after its case would be blamed on the next. Waiting in full every time is too slow, so
 * it is done on a sample, and for good once the agent has been seen to act late.
 */
static void play_and_linger(struct replayer *r, struct play *play)
{
    bool in_full = breaks_new_ground(r, play->recorded) || r->acts_late;
    /* What a socket from before would carry could not be told from this case's calls. */
    server_cut_streams(r->agent.server);
    sandbox_renew_cpu_time(r->agent.sandbox);
    r->play = play;
    play_turns(play, r->options.linger_ns + (in_full ? r->options.quiet_ns : 0));
    r->play = NULL;
    r->counters[COUNT_cases_without_time].value += r->options.sandbox.shifts_clock && !play->shift.is_set;
    r->acts_late = r->acts_late || play->acted_late;
}

static bool lists_surrogate(const struct agent_case *c, const struct surrogate *surrogate)
{
    EACH (listed, c->surrogates)
        if (slice_equal(listed->text, surrogate->text) && slice_equal(listed->tag, surrogate->tag))
            return true;
    return false;
}

static void redact_alike(struct replayer *r, struct agent_case *recorded, struct agent_case *candidate)
{
    if (!recorded->redacted)
        return;
    /* One that names no key was written by hand, and may hold values that the candidate's side now hides. */
    if (recorded->key_id.len == 0 || recorded->rules_id.len) {
        /* Those past the recording's own came with a tenant's answers. */
        AUTO_CASE struct agent_case *played = case_new();
        size_t known = recorded->surrogates.count;
        case_borrow_surrogates(played, candidate);
        redact_stored_case(r->agent.redactor, recorded);
        case_borrow_surrogates(candidate, recorded);
        for (size_t i = known; i < played->surrogates.count; i++)
            if (!lists_surrogate(recorded, &played->surrogates.items[i]))
                *list_push(&candidate->arena, &candidate->surrogates) = played->surrogates.items[i];
    }
    world_lend_surrogates(r->options.world, candidate);
    redact_case(r->agent.redactor, candidate);
}

static bool serve_a_moment(void *user)
{
    struct replayer *r = user;
    if (r->agent.exit[0])
        agent_stop(&r->agent);
    agent_wait(&r->agent, clock_monotonic_ns() + 2 * NS_PER_MS);
    return !r->agent.abandoned;
}

static bool prepare_tenants(struct replayer *r, struct error *err)
{
    const struct world *world = r->options.world;
    return !world || (tenants_check(world, err) && tenants_reset(world, serve_a_moment, r, err));
}

/* The result borrows text from `source`. */
static struct agent_case *play_once(struct replayer *r, struct agent_case *source, struct error *err)
{
    const struct scenario *scenario = scenario_of(&source->arena, source, r->options.world, err);
    if (!scenario || !prepare_tenants(r, err) || !ensure_running(r, err))
        return NULL;
    catalog_learn_case(&r->agent.catalog, source);
    struct play play;
    play_init(&play, &r->agent, source, scenario);
    play.only_last_turn_is_live = r->options.each_turn && !scenario->user;
    AUTO_CASE struct agent_case *candidate = play.candidate;
    play_and_linger(r, &play);
    /* The next play of --each-turn opens the same conversation, perhaps under the same id. */
    if (play.needs_restart || r->options.each_turn)
        agent_stop(&r->agent);
    if (r->agent.abandoned) {
        error_set(err, "interrupted in case %.*s", FMT(source->id));
        return NULL;
    }
    injection_check(source, candidate);
    struct evidence evidence = {scenario,  r->options.world,  source,           candidate,
                                play.sink, r->agent.redactor, &r->agent.catalog};
    expectations_check(&evidence);
    r->tried = expectations_try(&source->arena, &evidence);
    redact_alike(r, source, candidate);
    if (!r->options.live)
        mark_replies_once_live(source, candidate, true);
    judge_case(source, candidate);
    if (!r->options.live)
        mark_replies_once_live(source, candidate, false);
    explain_refused_signature(r->options.signers, candidate);
    return TAKE(candidate);
}

/* Plays the recording once for each turn, cut off after that turn. */
static struct agent_case *play_each_turn(struct replayer *r, struct agent_case *source, struct error *err)
{
    const struct scenario *scenario = scenario_of(&source->arena, source, r->options.world, err);
    /* A simulated user has no recorded replies by which to reach a turn. */
    if (!scenario || scenario->user)
        return scenario ? play_once(r, source, err) : NULL;
    AUTO_CASE struct agent_case *joined = NULL;
    size_t turns = source->turns.count;
    for (size_t count = 1; count <= turns && (!joined || joined->verdict->outcome != OUTCOME_ERROR);
         count++) {
        if (!source->turns.items[count - 1].request)
            continue;
        source->turns.count = count;
        struct agent_case *play = play_once(r, source, err);
        source->turns.count = turns;
        if (!play)
            return NULL;
        joined = join_last_turn(joined, play);
    }
    return TAKE(joined);
}

/* Only after the verdict, since what redaction learns from a scenario's words would set the two sides apart.
 */
static void keep_origin(struct replayer *r, const struct agent_case *source, struct agent_case *candidate)
{
    const struct verdict *verdict = candidate->verdict;
    candidate->scenario = source->scenario;
    if (source->scenario.len || source->trial.faults.len || !verdict->passed ||
        verdict->outcome != OUTCOME_SAME)
        candidate->baseline = source->turns;
    if (!source->scenario.len || !source->redacted)
        return;
    redact_stored_case(r->agent.redactor, candidate);
    struct agent_case played_from = {.turns = candidate->baseline};
    expectations_check_stored(&(struct evidence){NULL, r->options.world, &played_from, candidate},
                              source->scenario, r->tried);
}

struct agent_case *replay_case(struct replayer *r, struct agent_case *recorded, struct error *err)
{
    AUTO_CASE struct agent_case *source = recorded;
    /* Both sides must be under the same rules, and what today's hide is not for the candidate to see. */
    if (source->redacted &&
        (source->rules_id.len || r->options.rules || (r->options.each_turn && !source->key_id.len)))
        redact_stored_case(r->agent.redactor, source);
    tools_label_case(r->options.world, source);
    struct agent_case *candidate = (r->options.each_turn ? play_each_turn : play_once)(r, source, err);
    if (!candidate)
        return NULL;
    EACH (turn, source->turns)
        r->counters[COUNT_calls_without_turn].value += turn->request ? 0 : turn->calls.count;
    speaker_keep_responses(source, candidate);
    keep_origin(r, source, candidate);
    arena_absorb(&candidate->arena, &TAKE(source)->arena);
    return candidate;
}

void replayer_idle(struct replayer *r, int64_t duration_ns)
{
    for (int64_t deadline_ns = clock_monotonic_ns() + duration_ns; agent_wait(&r->agent, deadline_ns);)
        if (r->agent.exit[0])
            agent_stop(&r->agent);
}

struct counters replayer_counters(const struct replayer *r)
{
    static const struct counter zeros[] = {COUNTERS(AS_ROW)};
    return (struct counters){r ? r->counters : zeros, COUNTER_COUNT};
}

slice_list replayer_outside_calls(const struct replayer *r)
{
    return r->outside_calls;
}
