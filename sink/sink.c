#include "sink/sink.h"

#include "core/case/classify.h"
#include "core/wire/jsonrpc.h"
#include "core/wire/url.h"
#include "sink/approvals/desk.h"
#include "sink/budgets/meter.h"
#include "sink/contracted.h"
#include "sink/faults/faults.h"
#include "sink/faults/mischief.h"
#include "sink/idempotency.h"
#include "sink/ignore/ignore.h"
#include "sink/mcp.h"
#include "sink/recording.h"
#include "sink/rpc.h"
#include "sink/script/script.h"
#include "sink/stand_in.h"
#include "sink/state/answers.h"
#include "sink/tools/answers.h"

struct sink {
    struct sink_options options;
    struct arena *arena;
    struct scene scene;
    struct recording recording;
    struct used_keys keys;
    struct canned_progress canned, scripted;
    size_t replies_scripted;
    struct books *books;
    struct desk *desk;
    struct meter *meter;
    struct state *state;
    struct mischief *mischief;
    size_t created;                      /* records that stand-ins have made up */
    size_t turns_checked, calls_checked; /* where the search for a live model's reply has got to */
};

struct sink *sink_new(const struct sink_options *options)
{
    struct arena *arena = &options->candidate->arena;
    struct sink *sink = arena_new(arena, struct sink);
    sink->options = *options;
    sink->arena = arena;
    static const struct world unknown = {0};
    sink->scene = (struct scene){arena, options->world ? options->world : &unknown, options->recorded,
                                 options->candidate, options->catalog};
    sink->books = books_new(&sink->scene);
    sink->meter = meter_new(&sink->scene, sink->books);
    sink->desk = desk_new(&sink->scene, options->approver);
    recording_init(&sink->recording,
                   (struct comparison){arena, options->recorded, options->candidate, options->aliases,
                                       .ignores = ignores_filter(options->world)});
    sink->state = state_new(&sink->scene, &sink->recording);
    sink->mischief = mischief_new(&sink->scene, &sink->recording);
    return sink;
}

void sink_begin_turn(struct sink *sink, const struct turn *recorded)
{
    sink->recording.turn = recorded;
    books_begin_turn(sink->books);
}

/* A tenant answers even an unchanged call, so one of its answers must not stand for all that are due. */
static bool made_in_another_form(const struct sink *sink, const struct call *recorded)
{
    const struct agent_case *candidate = sink->options.candidate;
    if (candidate->turns.count == 0)
        return false;
    size_t due = 0, made = 0;
    bool is_unrecorded = false;
    EACH (call, sink->recording.turn->calls)
        due += requests_share_operation(recorded->request, call->request);
    EACH (call, candidate->turns.items[candidate->turns.count - 1].calls) {
        if (requests_share_operation(recorded->request, call->request) &&
            fault_effect(call->fault) != FAULT_TURNED_AWAY) {
            made++;
            is_unrecorded = is_unrecorded || call->answered_by != ANSWERED_BY_RECORDING;
        }
    }
    return is_unrecorded && made >= due;
}

bool sink_awaits_actions(const struct sink *sink)
{
    EACH (entry, sink->recording.entries)
        if (entry->turn == sink->recording.turn && entry->call->kind == CALL_WRITE && !entry->served &&
            !made_in_another_form(sink, entry->call))
            return true;
    return false;
}

bool sink_is_duplex(struct sink *sink, const struct message *request)
{
    return recording_find_duplex(&sink->recording, request);
}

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

static struct entry *find_recorded(struct sink *sink, const struct call *call)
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

/* An MCP tool is of the kind that it was recorded as, whatever has been learned of it since. */
static enum call_kind kind_of(const struct sink *sink, const struct message *request)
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

static bool refuse(struct sink *sink, struct call *call, bool is_forbidden)
{
    if (is_forbidden)
        return scene_refuse(&sink->scene, call,
                            (struct objection){403, "forbidden", S("This operation is not allowed.")});
    return mcp_refuses(&sink->scene, call) || contract_refuses(&sink->scene, call) ||
           state_forbids(sink->state, call, false) || books_refuse(sink->books, call);
}

static void answer_unrecorded(struct sink *sink, struct call *call, bool is_forbidden)
{
    if (!answer_from_catalog(sink, call) && !refuse(sink, call, is_forbidden) &&
        !tool_answers(&sink->scene, &sink->canned, sink->books, call) &&
        !state_refuses(sink->state, call, NULL) && !answer_from_near_read(sink, call))
        answer_anew(sink, call);
}

static bool answer_from_scenario(struct sink *sink, struct call *call)
{
    return scenario_answers(&sink->scene, sink->options.answers, &sink->scripted, sink->books, call) ||
           model_script_answers(sink->options.model, &sink->replies_scripted, sink->options.candidate, call);
}

/* Returns false for a repeated attempt, which has no effect of its own. */
static bool answer(struct sink *sink, struct call *call, struct entry *entry, bool is_forbidden)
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

struct call sink_describe(const struct sink *sink, struct message *request)
{
    struct call call = {.request = request, .kind = kind_of(sink, request)};
    tool_label(&sink->scene, &call);
    return call;
}

static struct call *add_call(struct sink *sink, struct message *request)
{
    struct agent_case *candidate = sink->options.candidate;
    if (candidate->turns.count == 0)
        (void)list_push(sink->arena, &candidate->turns);
    struct call described = sink_describe(sink, request);
    struct call *call = list_push(sink->arena, &candidate->turns.items[candidate->turns.count - 1].calls);
    *call = described;
    return call;
}

static void observe(struct sink *sink, struct call *call)
{
    books_observe(sink->books, call);
    desk_observe(sink->desk, call);
}

struct call *sink_admit(struct sink *sink, struct message *request)
{
    struct call *call = add_call(sink, request);
    if (!refuse(sink, call, tool_is_forbidden(&sink->scene, call)) && !mischief_waylays(sink->mischief, call))
        call->answered_by = ANSWERED_BY_TENANT;
    return call;
}

bool sink_observe(struct sink *sink, struct call *call)
{
    struct entry *entry = find_recorded(sink, call);
    if (entry) {
        entry->served = true;
        requests_pair(&sink->recording.sides, entry->call->request, call->request);
        alias_learn_from_action(sink->arena, sink->options.aliases, sink->options.recorded, entry->call,
                                call);
    }
    bool is_first = note_key(&sink->scene, &sink->keys, call, entry ? entry->call : NULL);
    if (is_first)
        observe(sink, call);
    mischief_spoils(sink->mischief, call, entry, !is_first);
    return entry;
}

static void serve(struct sink *sink, struct call *call)
{
    bool is_forbidden = tool_is_forbidden(&sink->scene, call);
    if (!is_forbidden && mischief_waylays(sink->mischief, call))
        return;
    struct entry *entry = find_recorded(sink, call);
    bool was_served = entry && entry->served, is_first = answer(sink, call, entry, is_forbidden);
    if (is_first)
        observe(sink, call);
    /* A model's reply or a poll's answer that never arrived is still due. */
    if (mischief_spoils(sink->mischief, call, entry, !is_first) && entry && call->kind != CALL_WRITE)
        entry->served = was_served;
}

const struct call *sink_answer(struct sink *sink, struct message *request)
{
    struct call *call = add_call(sink, request);
    if (!meter_refuses(sink->meter, call))
        serve(sink, call);
    meter_review(sink->meter, call);
    if (call->response)
        call->response->started_ns = call->response->ended_ns = request->ended_ns;
    return call;
}

bool sink_waylays(struct sink *sink, struct call *call)
{
    if (mischief_waylays(sink->mischief, call))
        return true;
    mischief_delays(sink->mischief, call);
    return false;
}

const struct mishap *sink_mishap(const struct sink *sink, const struct message *request)
{
    return mischief_mishap(sink->mischief, request);
}

struct call sink_call_as_served(const struct sink *sink, const struct call *call)
{
    return mischief_undone(sink->mischief, call);
}

bool sink_repeats_webhook(struct sink *sink, const struct message *request)
{
    return mischief_repeats_webhook(sink->mischief, request);
}

bool sink_budget_bars(struct sink *sink, struct message *request, bool has_live_model)
{
    if (sink->options.candidate->trial.budgets.len == 0)
        return false;
    struct call call = sink_describe(sink, request);
    return meter_stops_at(sink->meter, &call, has_live_model);
}

bool sink_has_stopped(struct sink *sink, int64_t elapsed_ns)
{
    return meter_has_stopped(sink->meter, elapsed_ns);
}

int64_t sink_time_limit_ns(const struct sink *sink)
{
    return meter_time_limit_ns(sink->meter);
}

bool sink_put_record(struct sink *sink, struct slice host, struct slice collection, struct slice record)
{
    return state_put(sink->state, host, collection, record);
}

struct slice sink_record(struct sink *sink, struct slice host, struct slice collection, struct slice id)
{
    return state_get(sink->state, host, collection, id);
}

slice_list sink_records(struct sink *sink, struct arena *arena, struct slice host, struct slice collection)
{
    return state_list(sink->state, arena, host, collection);
}
