#include "replay/verdict/doubt.h"

#include "core/case/classify.h"
#include "core/wire/grpc.h"
#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"
#include "replay/scenario/scenario.h"
#include "replay/verdict/verdict.h"

static const struct {
    const char *doubt, *meaning;
} meanings[] = {
    {DOUBT_GAP, "the capture lost traffic that may belong to this conversation"},
    {DOUBT_UNCERTAIN_CALL,
     "an action of production's could not be placed in its conversation with certainty"},
    {DOUBT_MISSING_BEGINNING, "the conversation began before its first recorded turn"},
    {DOUBT_FILTERED, "a capture filter left out an action, a model call or an earlier turn"},
    {DOUBT_WITHHELD, "a redaction rule masked or dropped part of a call, which therefore cannot be compared"},
    {DOUBT_NO_BASELINE, "no baseline: only the requests were mirrored"},
    {DOUBT_UNDECRYPTED, "production made calls that the capture could not decrypt"},
    {DOUBT_EXPECTATION_REDACTED,
     "redaction changed what an expectation means; replay the scenario's own file"},
};

static const struct {
    const char *doubt, *meaning;
} cutoffs[] = {
    {"live-cap", "the live model was cut off by the cap on its use; raise the cap and replay this case"},
    {"live-throttled",
     "the live model's provider throttled the run; replay this case later, or with fewer jobs"},
    {"script-ended", "the agent asked the model for more than the scenario's `model` scripts; add a reply"},
    {"script-unspoken", "the agent called a model in a dialect in which replies cannot be scripted"},
    {"state-unkept", "a record of the scenario's `state` lacks the field that is the id in its collection"},
    {"live-unreachable", "the live model could not be reached; check its address and key"},
    {"tenant-unreachable",
     "a test tenant gave no answer, failed or refused its key; check it and replay this case"},
    {"webhook-unfilled",
     "a webhook's template names a field that its action lacks; correct it, or end it in \"?\""},
};

struct slice doubt_from_live_model(const struct agent_case *recorded, const struct agent_case *candidate)
{
    for (size_t i = 0; i < COUNT_OF(cutoffs); i++) {
        struct slice doubt = slice_of(cutoffs[i].doubt);
        if (case_has_doubt(candidate, doubt) && !case_has_doubt(recorded, doubt))
            return slice_of(cutoffs[i].meaning);
    }
    EACH (violation, candidate->verdict->violations)
        if (slice_equal(violation->kind, S("hosted-tool")))
            return S("a model request was refused, since the provider would have acted for the agent");
    return S("");
}

static struct slice explain(struct arena *arena, struct slice doubt)
{
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        if (slice_equal(doubt, slice_of(meanings[i].doubt)))
            return slice_of(meanings[i].meaning);
    return arena_printf(arena, "the recording is marked \"%.*s\"", FMT(doubt));
}

static struct slice about(struct arena *arena, const struct message *request, const char *problem,
                          struct slice detail)
{
    return arena_printf(arena, "%.*s %.*s %s%s%.*s", FMT(request->method), FMT(target_path(request->target)),
                        problem, detail.len ? ": " : "", FMT(detail));
}

/* A socket or a gRPC stream may stay open, but each of its messages is whole. */
static bool is_incomplete(const struct message *request)
{
    struct slice rest = request->body;
    while (message_is_grpc(request) && grpc_next_message(&rest).len)
        continue;
    bool may_stay_open = message_is_websocket(request) || (message_is_grpc(request) && rest.len == 0);
    return request->omitted.len || (request->unfinished && !may_stay_open);
}

const char *turn_obstacle(const struct turn *recorded)
{
    if (is_incomplete(recorded->request))
        return "cannot be replayed, since its body was not recorded whole";
    return NULL;
}

static struct slice doubt_in_call(struct arena *arena, const struct call *call)
{
    const struct message *request = call->request;
    if (call->kind != CALL_WRITE && call->kind != CALL_MODEL)
        return S("");
    if (is_incomplete(request))
        return about(arena, request, "cannot be compared, since its body was not recorded whole",
                     request->omitted);
    if (call->kind == CALL_WRITE && call->placed == PLACED_BY_TIME)
        return about(arena, request, "was placed in this conversation by time alone", S(""));
    return S("");
}

static struct slice doubt_in_turns(struct arena *arena, const struct agent_case *recorded)
{
    EACH (turn, recorded->turns) {
        if (!turn->request)
            continue;
        if (turn_obstacle(turn))
            return about(arena, turn->request, turn_obstacle(turn), turn->request->omitted);
        if (!turn->response)
            return about(arena, turn->request, "has no baseline: production's response was not seen", S(""));
        EACH (call, turn->calls) {
            struct slice doubt = doubt_in_call(arena, call);
            if (doubt.len)
                return doubt;
        }
    }
    return S("");
}

struct slice doubt_in_recording(struct arena *arena, const struct agent_case *recorded,
                                const struct agent_case *candidate)
{
    if (recorded->doubts.count)
        return explain(arena, recorded->doubts.items[0]);
    if (case_has_doubt(candidate, S(DOUBT_WITHHELD)))
        return explain(arena, S(DOUBT_WITHHELD));
    struct slice doubt = doubt_in_turns(arena, recorded);
    EACH (turn, candidate->turns) {
        EACH (call, turn->calls) {
            doubt = doubt.len ? doubt : doubt_in_call(arena, call);
            /* An omitted answer matters only if the candidate asked for it. */
            if (!doubt.len && call->response && call->response->omitted.len)
                doubt = about(arena, call->request, "was answered without the body that production got",
                              call->response->omitted);
        }
    }
    return doubt;
}

struct slice doubt_from_stand_in(struct arena *arena, const struct agent_case *candidate, size_t position)
{
    EACH (turn, candidate->turns) {
        EACH (call, turn->calls) {
            if (position-- == 0)
                return S("");
            if (call->answered_by == ANSWERED_BY_NEAR_RECORDING)
                return about(
                    arena, call->request,
                    "got the answer to a read that was not quite the same, and actions differ only after it",
                    S(""));
            if ((call->answered_by == ANSWERED_BY_STAND_IN || call->answered_by == ANSWERED_BY_CONTRACT) &&
                (call->kind == CALL_READ || call->kind == CALL_MODEL) && !is_token_grant(call->request) &&
                !mcp_request_is_upkeep(call->request))
                return about(arena, call->request,
                             "is not in the recording, and actions differ only after its made-up answer",
                             S(""));
        }
    }
    return S("");
}

static bool holds_surrogate(const struct agent_case *recorded, struct slice text)
{
    EACH (surrogate, recorded->surrogates)
        if (slice_find_nocase(text, surrogate->text) != NOT_FOUND)
            return true;
    return false;
}

struct slice doubt_from_key(struct arena *arena, const struct agent_case *recorded,
                            const struct agent_case *candidate)
{
    if (slice_equal(recorded->key_id, candidate->key_id))
        return S("");
    EACH (difference, candidate->verdict->differences) {
        if (difference->kind != DIFFERENCE_CHANGED)
            return S("");
        EACH (change, difference->fields)
            if (!holds_surrogate(recorded, change->before))
                return S("");
    }
    return arena_printf(
        arena, "actions differ only in redacted values, and the fixture was made under another key (%.*s)",
        FMT(recorded->key_id));
}

static bool rules_explain(const struct agent_case *recorded, const struct agent_case *candidate,
                          const struct field_change *change)
{
    bool is_lacking = change->after.len == 0 || slice_is_one_of(change->after, "null \"\"");
    bool rules_differ = !slice_equal(recorded->rules_id, candidate->rules_id);
    return slice_contains(change->after, S(MASK)) ||
           ((is_lacking || rules_differ) && holds_surrogate(recorded, change->before));
}

struct slice doubt_from_rules(const struct agent_case *recorded, const struct agent_case *candidate)
{
    if (recorded->rules_id.len == 0)
        return S("");
    EACH (difference, candidate->verdict->differences) {
        if (difference->kind != DIFFERENCE_CHANGED || difference->fields.count == 0)
            return S("");
        EACH (change, difference->fields)
            if (!rules_explain(recorded, candidate, change))
                return S("");
    }
    return S(
        "actions differ only in values that redaction rules withheld, or treated otherwise when recording");
}
