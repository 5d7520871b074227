#include "sink/sink.h"

#include "sink/sources.h"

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

struct call sink_describe(const struct sink *sink, struct message *request)
{
    struct call call = {.request = request, .kind = sink_kind_of(sink, request)};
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
    if (!sink_refuses(sink, call, tool_is_forbidden(&sink->scene, call)) &&
        !mischief_waylays(sink->mischief, call))
        call->answered_by = ANSWERED_BY_TENANT;
    return call;
}

bool sink_observe(struct sink *sink, struct call *call)
{
    struct entry *entry = sink_find_recorded(sink, call);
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

/* Whether some part of the sink may count a read, or learn from it each time. */
static bool heeds_reads(const struct sink *sink)
{
    const struct trial *trial = &sink->options.candidate->trial;
    return trial->faults.len || trial->budgets.len || sink->options.approver || sink->options.answers ||
           sink->options.aliases->count || books_are_kept(sink->books) || state_is_kept(sink->state);
}

static void serve(struct sink *sink, struct call *call)
{
    bool is_forbidden = tool_is_forbidden(&sink->scene, call);
    if (!is_forbidden && mischief_waylays(sink->mischief, call))
        return;
    struct entry *entry = sink_find_recorded(sink, call);
    bool was_served = entry && entry->served, is_first = sink_choose_answer(sink, call, entry, is_forbidden);
    if (is_first)
        observe(sink, call);
    /* A model's reply or a poll's answer that never arrived is still due. */
    if (mischief_spoils(sink->mischief, call, entry, !is_first) && entry && call->kind != CALL_WRITE)
        entry->served = was_served;
    sink->answer_stands = was_served && call->kind == CALL_READ && call->response &&
                          call->answered_by == ANSWERED_BY_RECORDING && !heeds_reads(sink);
}

bool sink_answer_stands(const struct sink *sink)
{
    return sink->answer_stands;
}

const struct call *sink_answer(struct sink *sink, struct message *request)
{
    struct call *call = add_call(sink, request);
    sink->answer_stands = false;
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
