#include "core/case/case.h"

#include "core/wire/grpc.h"

const char *const call_kind_names[] = {"write", "read", "model", "telemetry", NULL};
const char *const placement_names[] = {"unstated", "trace", "only-turn", "content", "time", NULL};
const char *const answerer_names[] = {"production",     "recording", "stand-in", "live-model",
                                      "near-recording", "state",     "contract", "canned",
                                      "tenant",         "refusal",   NULL};
const char *const risk_names[] = {"unstated", "read", "reversible", "irreversible", "forbidden", NULL};
const char *const duty_names[] = {"none", "escalation", "approval", NULL};
const char *const recovery_names[] = {"untested", "recovered", "escalated", "stopped", "unsafe", NULL};
const char *const outcome_names[] = {"same", "reworded", "changed", "inconclusive", "error", NULL};
const char *const difference_kind_names[] = {"changed", "missing", "extra", "duplicate", NULL};
const char *const socket_message_type_names[] = {"text", "binary", "close", NULL};

int name_index(const char *const *names, struct slice name)
{
    for (int i = 0; names[i]; i++)
        if (slice_equal_nocase(slice_of(names[i]), name))
            return i;
    return -1;
}

struct agent_case *case_new(void)
{
    struct arena arena = {0};
    struct agent_case *c = arena_new(&arena, struct agent_case);
    c->arena = arena;
    return c;
}

void case_free(struct agent_case *c)
{
    if (c)
        arena_free(&c->arena);
}

void case_free_pointed_to(struct agent_case **c)
{
    case_free(*c);
}

bool case_has_doubt(const struct agent_case *c, struct slice doubt)
{
    EACH (known, c->doubts)
        if (slice_equal(*known, doubt))
            return true;
    return false;
}

void case_add_doubt(struct agent_case *c, struct slice doubt)
{
    if (!case_has_doubt(c, doubt))
        *list_push(&c->arena, &c->doubts) = arena_copy(&c->arena, doubt);
}

void case_borrow_surrogates(struct agent_case *c, const struct agent_case *from)
{
    c->scope = from->scope;
    c->surrogates.count = 0;
    EACH (surrogate, from->surrogates)
        *list_push(&c->arena, &c->surrogates) = *surrogate;
}

void case_add_violation(struct agent_case *c, struct slice kind, struct slice detail)
{
    enum { MAX_OF_A_KIND = 32 };
    if (!c->verdict)
        return;
    size_t alike = 0;
    EACH (known, c->verdict->violations)
        if (slice_equal(known->kind, kind) &&
            (++alike == MAX_OF_A_KIND || slice_equal(known->detail, detail)))
            return;
    *list_push(&c->arena, &c->verdict->violations) = (struct violation){kind, arena_copy(&c->arena, detail)};
}

size_t case_call_count(const struct agent_case *c)
{
    size_t count = 0;
    EACH (turn, c->turns)
        count += turn->calls.count;
    return count;
}

size_t case_exchange_count(const struct agent_case *c)
{
    size_t count = 0;
    EACH (turn, c->turns)
        count += (turn->request != NULL) + turn->calls.count;
    return count;
}

int64_t case_started_ns(const struct agent_case *c)
{
    EACH (turn, c->turns) {
        if (turn->request)
            return turn->request->started_ns;
        if (turn->calls.count)
            return turn->calls.items[0].request->started_ns;
    }
    return 0;
}

bool turn_is_live(const struct turn *turn)
{
    EACH (call, turn->calls)
        if (call->answered_by == ANSWERED_BY_LIVE_MODEL)
            return true;
    return false;
}

bool call_succeeded(const struct call *call)
{
    return call->response && call->response->status < 400 && grpc_status(call->response) == 0;
}

bool call_success_was_hidden(const struct call *call)
{
    return call->response && call->fault.len &&
           slice_is_one_of(call->fault, "commit-then-fail malformed partial");
}

bool call_took_effect(const struct call *call)
{
    return call_succeeded(call) || call_success_was_hidden(call);
}
