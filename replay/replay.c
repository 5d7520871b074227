#include "replay/replay.h"

#include "core/base/clock.h"
#include "replay/play.h"
#include "replay/verdict/verdict.h"

#define COUNTERS(X) \
    X(agent_restarts, "times the agent was started again", NULL) \
    X(calls_outside_cases, "calls were made while no case was playing, and got stand-in answers", NULL) \
    X(actions_outside_cases, "actions were proposed while no case was playing, and were not judged", \
      "they come from the agent's start-up, or too long after a case: raise --linger to see them in their " \
      "case") \
    X(refused_outside_cases, \
      "connections or datagrams that were not HTTP were refused while no case was playing", \
      "the agent needs a service that the sandbox lacks, such as a database") \
    X(calls_without_turn, "recorded calls belong to no turn, and were not compared", \
      "they are production's own background work, or the capture could not place them")

#define AS_INDEX(name, meaning, fix) COUNT_##name,
#define AS_ROW(name, meaning, fix) {#name, meaning, fix},

enum { COUNTERS(AS_INDEX) COUNTER_COUNT };

struct replayer {
    struct replay_options options;
    struct agent agent;
    struct play *play; /* NULL between cases */
    struct counter counters[COUNTER_COUNT];
};

/* An agent may fetch a token or a schema as it starts. It gets what it would in a case with no recording. */
static const struct message *answer_outside_case(struct replayer *r, struct message *request,
                                                 struct arena *arena)
{
    AUTO_CASE struct agent_case *nothing = case_new();
    AUTO_CASE struct agent_case *discarded = case_new();
    const struct call *call =
        sink_answer(sink_new(&(struct sink_options){nothing, discarded, &(alias_list){0}}), request);
    r->counters[call->kind == CALL_WRITE ? COUNT_actions_outside_cases : COUNT_calls_outside_cases].value++;
    return message_copy(arena, call->response);
}

static const struct message *on_request(void *user, struct message *request, struct arena *arena)
{
    struct replayer *r = user;
    return r->play ? play_call(r->play, request, arena) : answer_outside_case(r, request, arena);
}

static void on_refused(void *user, struct slice address, const char *what)
{
    struct replayer *r = user;
    if (r->play)
        play_violation(r->play, address, what);
    else
        r->counters[COUNT_refused_outside_cases].value++;
}

struct replayer *replayer_new(const struct replay_options *options, struct error *err)
{
    static const struct server_events events = {on_request, on_refused};
    struct replayer *r = must_alloc(sizeof(*r));
    *r = (struct replayer){.options = *options, .counters = {COUNTERS(AS_ROW)}};
    r->agent = (struct agent){.options = &r->options, .events = &events, .user = r};
    if (!agent_init(&r->agent, err)) {
        free(r);
        return NULL;
    }
    r->agent.redactor = redactor_new(options->key);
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
    free(r);
}

bool case_is_replayable(const struct agent_case *c)
{
    EACH (turn, c->turns)
        if (turn->request)
            return true;
    return false;
}

static bool ensure_running(struct replayer *r, struct error *err)
{
    uv_run(&r->agent.loop, UV_RUN_NOWAIT);
    if (r->agent.sandbox && !r->agent.exit[0])
        return true;
    agent_stop(&r->agent);
    r->counters[COUNT_agent_restarts].value++;
    return agent_start(&r->agent, err) || fail_while(err, "starting the agent again");
}

static void redact_alike(struct redactor *redactor, struct agent_case *recorded, struct agent_case *candidate)
{
    if (!recorded->redacted)
        return;
    /* One that names no key was written by hand, and may hold values that the candidate's side now hides. */
    if (recorded->key_id.len == 0) {
        redact_case(redactor, recorded);
        case_borrow_surrogates(candidate, recorded);
    }
    redact_case(redactor, candidate);
}

struct agent_case *replay_case(struct replayer *r, struct agent_case *recorded, bool is_last,
                               struct error *err)
{
    AUTO_CASE struct agent_case *source = recorded;
    if (!ensure_running(r, err))
        return NULL;
    struct play play;
    play_init(&play, &r->agent, source);
    AUTO_CASE struct agent_case *candidate = play.candidate;
    r->play = &play;
    play_turns(&play, r->options.linger_ns + (is_last ? r->options.quiet_ns : 0));
    r->play = NULL;
    if (play.needs_restart)
        agent_stop(&r->agent);
    if (r->agent.abandoned) {
        error_set(err, "interrupted in case %.*s", FMT(source->id));
        return NULL;
    }
    EACH (turn, source->turns)
        r->counters[COUNT_calls_without_turn].value += turn->request ? 0 : turn->calls.count;
    redact_alike(r->agent.redactor, source, candidate);
    judge_case(source, candidate);
    /* The candidate borrows recorded text. */
    arena_absorb(&candidate->arena, &TAKE(source)->arena);
    return TAKE(candidate);
}

void replayer_idle(struct replayer *r, int64_t duration_ns)
{
    for (int64_t deadline_ns = clock_monotonic_ns() + duration_ns; agent_wait(&r->agent, deadline_ns);)
        if (r->agent.exit[0])
            agent_stop(&r->agent);
}

struct counters replayer_counters(const struct replayer *r)
{
    return (struct counters){r->counters, COUNTER_COUNT};
}
