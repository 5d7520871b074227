#include "sink/sources.h"

#include "core/case/classify.h"
#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"
#include "sink/contracted.h"
#include "sink/mcp.h"
#include "sink/rpc.h"
#include "sink/stand_in.h"

static struct entry *find(struct sink *sink, enum call_kind kind, const struct message *request)
{
    if (request->unfinished)
        return recording_find_duplex(&sink->recording, request);
    switch (kind) {
    case CALL_MODEL:
        return recording_find_model_reply(&sink->recording, request);
    case CALL_READ:
        return recording_find_read(&sink->recording, request);
    case CALL_WRITE:
        return recording_find_write(&sink->recording, request);
    case CALL_TELEMETRY:
        break;
    }
    return NULL;
}

struct entry *sink_find_recorded(struct sink *sink, const struct call *call)
{
    struct entry *entry = find(sink, call->kind, call->request);
    if (entry || call->kind == CALL_TELEMETRY || !sink->options.as_stored)
        return entry;
    return find(sink, call->kind, sink->options.as_stored(sink->options.user, sink->arena, call->request));
}

static void answer_from_recording(struct sink *sink, struct call *call, struct entry *entry)
{
    const struct call *recorded = entry->call;
    entry->served = true;
    call->answered_by = ANSWERED_BY_RECORDING;
    if (call->kind != CALL_MODEL && !call->request->unfinished)
        requests_pair(&sink->recording.sides, recorded->request, call->request);
    if (recorded->response)
        call->response = alias_apply_to_message(sink->arena, sink->options.aliases, recorded->response);
    rpc_echo_ids(sink->arena, call->response, recorded->request, call->request);
    state_follow(sink->state, call, entry);
}

static bool has_live_reply(struct sink *sink)
{
    const struct agent_case *c = sink->options.candidate;
    for (;; sink->turns_checked++, sink->calls_checked = 0) {
        const struct turn *turn = &c->turns.items[sink->turns_checked];
        for (; sink->calls_checked < turn->calls.count; sink->calls_checked++)
            if (turn->calls.items[sink->calls_checked].answered_by == ANSWERED_BY_LIVE_MODEL)
                return true;
        if (sink->turns_checked + 1 == c->turns.count)
            return false;
    }
}

/* Only a live model words a read anew. With recorded replies, another read comes from other code. */
static bool answer_from_near_read(struct sink *sink, struct call *call)
{
    struct entry *entry = call->kind == CALL_READ && !call->request->unfinished && has_live_reply(sink)
                              ? recording_find_near_read(&sink->recording, call->request)
                              : NULL;
    if (!entry)
        return false;
    answer_from_recording(sink, call, entry);
    if (call->answered_by != ANSWERED_BY_STAND_IN)
        call->answered_by = ANSWERED_BY_NEAR_RECORDING;
    return true;
}

/* Production asked an MCP server for this as it started, or in another case. */
static bool answer_from_catalog(struct sink *sink, struct call *call)
{
    struct slice result = catalog_result(sink->options.catalog, call->request);
    if (result.len == 0)
        return false;
    call->answered_by = ANSWERED_BY_RECORDING;
    call->response = rpc_answer(sink->arena, call->request, result, NULL);
    return true;
}

enum call_kind sink_kind_of(const struct sink *sink, const struct message *request)
{
    enum call_kind kind = classify_call(request);
    AUTO_ARENA struct arena scratch = {0};
    if (kind != CALL_WRITE || rpc_read(&scratch, request).count == 0)
        return kind;
    bool reads = catalog_says_read_only(sink->options.catalog, request);
    EACH (entry, sink->recording.entries) {
        if (!requests_share_operation(entry->call->request, request))
            continue;
        reads = entry->call->kind == CALL_READ;
        if (!entry->served)
            break;
    }
    return reads ? CALL_READ : CALL_WRITE;
}

static bool answer_from_schema(struct sink *sink, struct call *call)
{
    call->answered_by = ANSWERED_BY_CONTRACT;
    call->response = mcp_answer(&sink->scene, call->request);
    if (!call->response)
        call->response = contract_answer(&sink->scene, call->request);
    return call->response;
}

/* The contract or a stand-in gives the answer its shape, and state puts in what it knows. */
static void answer_anew(struct sink *sink, struct call *call)
{
    struct entry *similar = recording_find_similar(&sink->recording, call->kind, call->request);
    /* The changed form of a write keeps the id that production's got, so later calls on that id still match.
     */
    bool replaces =
        call->kind == CALL_WRITE && similar && !similar->served &&
        slice_equal(target_path(similar->call->request->target), target_path(call->request->target));
    if (replaces)
        similar->served = true;
    if (replaces || !answer_from_schema(sink, call)) {
        bool creates = call->kind == CALL_WRITE && !replaces &&
                       (!similar || slice_equal(call->request->method, S("POST")));
        call->answered_by = ANSWERED_BY_STAND_IN;
        call->response =
            stand_in_answer(sink->arena, call, similar ? similar->call : NULL, creates ? ++sink->created : 0);
    }
    AUTO_ARENA struct arena scratch = {0};
    state_revise(sink->state, call,
                 (struct precedent){similar, replaces, call->answered_by == ANSWERED_BY_STAND_IN,
                                    books_implied_fields(sink->books, &scratch, call)});
}

bool sink_refuses(struct sink *sink, struct call *call, bool is_forbidden)
{
    if (is_forbidden)
        return scene_refuse(&sink->scene, call,
                            (struct objection){403, "forbidden", S("This operation is not allowed.")});
    return mcp_refuses(&sink->scene, call) || contract_refuses(&sink->scene, call) ||
           state_forbids(sink->state, call, false) || books_refuse(sink->books, call);
}

static void answer_unrecorded(struct sink *sink, struct call *call, bool is_forbidden)
{
    if (!answer_from_catalog(sink, call) && !sink_refuses(sink, call, is_forbidden) &&
        !tool_answers(&sink->scene, &sink->canned, sink->books, call) &&
        !state_refuses(sink->state, call, NULL) && !answer_from_near_read(sink, call))
        answer_anew(sink, call);
}

static bool answer_from_scenario(struct sink *sink, struct call *call)
{
    return scenario_answers(&sink->scene, sink->options.answers, &sink->scripted, sink->books, call) ||
           model_script_answers(sink->options.model, &sink->replies_scripted, sink->options.candidate, call);
}

bool sink_choose_answer(struct sink *sink, struct call *call, struct entry *entry, bool is_forbidden)
{
    const struct call *recorded = entry ? entry->call : NULL;
    if (answer_repeated_key(&sink->scene, &sink->keys, call, recorded)) {
        if (entry)
            entry->served = true;
        return false;
    }
    if (desk_answers(sink->desk, call) || (!is_forbidden && answer_from_scenario(sink, call))) {
        if (entry)
            entry->served = true;
        return note_key(&sink->scene, &sink->keys, call, NULL);
    }
    if (entry)
        state_forbids(sink->state, call, true);
    if (!entry)
        answer_unrecorded(sink, call, is_forbidden);
    else if (state_refuses(sink->state, call, entry))
        recorded = NULL;
    else
        answer_from_recording(sink, call, entry);
    return note_key(&sink->scene, &sink->keys, call, recorded);
}
