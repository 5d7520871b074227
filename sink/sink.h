/* Answers the calls of one case and writes them down. It does no I/O, and so can execute nothing. */
#pragma once

#include "core/case/catalog.h"
#include "core/case/compare.h"
#include "core/wire/mishap.h"
#include "sink/world.h"

struct sink_options {
    const struct agent_case *recorded; /* may have no turns: then every answer is a stand-in */
    struct agent_case *candidate;      /* calls are added to its last turn */
    alias_list *aliases;               /* shared with the driver; grows in the candidate's arena */
    /*
     * Optional. A request as redaction would have stored it, in `arena`: the recording holds a surrogate
     * where the candidate sends one of its own constants.
     */
    const struct message *(*as_stored)(void *user, struct arena *arena, const struct message *request);
    void *user;
    const struct catalog *catalog;    /* optional */
    const struct world *world;        /* optional */
    const struct approver *approver;  /* optional */
    const struct tools *answers;      /* optional: a scenario's, which come before the recording */
    const struct model_script *model; /* optional */
};

struct sink;

/* Lives in the candidate's arena. The recorded case must outlive the candidate, which borrows its answers. */
struct sink *sink_new(const struct sink_options *options);
/* From now on the candidate serves this turn of the recording. */
void sink_begin_turn(struct sink *sink, const struct turn *recorded);
/*
 * `request` lives in the candidate's arena. Returns the call, valid until the next, with its answer. That is
 * NULL if production got none either.
 */
const struct call *sink_answer(struct sink *sink, struct message *request);
/*
 * Whether that call was a read that changed nothing. The same request would then get the same answer, and
 * change nothing either, until a turn begins or a call comes of which this is not true.
 */
bool sink_answer_stands(const struct sink *sink);
/* The kind and the tool that sink_answer() would give it. Nothing is written down. */
struct call sink_describe(const struct sink *sink, struct message *request);
/*
 * Writes down a call that a test tenant is to answer, and returns it, valid until the next. If it is
 * forbidden, breaks a contract or meets a fault, it is answered by a refusal already, and must not leave.
 */
struct call *sink_admit(struct sink *sink, struct message *request);
/* Takes note of such a call once it has the tenant's answer, which a fault may replace. Returns whether
 * production made it too. */
bool sink_observe(struct sink *sink, struct call *call);
/* Whether production went on, in this turn, to actions that the candidate has not yet attempted. */
bool sink_awaits_actions(const struct sink *sink);
/* Whether production answered this gRPC method while its request was still going on. */
bool sink_is_duplex(struct sink *sink, const struct message *request);

/* The faults of the candidate's trial. */

/* For a call to a live model, which may be delayed. True if a fault has turned it away. */
bool sink_waylays(struct sink *sink, struct call *call);
/* What is to befall the answer to that request on the wire, or NULL. It lives in the candidate's arena. */
const struct mishap *sink_mishap(const struct sink *sink, const struct message *request);
/* The call as its server saw it: with the answer that a fault kept from the client, if one did. */
struct call sink_call_as_served(const struct sink *sink, const struct call *call);
/* Whether this webhook is to be delivered twice. Ask once for each. */
bool sink_repeats_webhook(struct sink *sink, const struct message *request);

/* Before a call may leave: if a budget bars it, the case stops, and sink_answer() will refuse it. */
bool sink_budget_bars(struct sink *sink, struct message *request, bool has_live_model);
/* Whether a budget has stopped the case, now that the agent has been at work for so long. */
bool sink_has_stopped(struct sink *sink, int64_t elapsed_ns);
/* INT64_MAX if there is none. */
int64_t sink_time_limit_ns(const struct sink *sink);

/* Records, for scenarios. A collection is a path as the agent calls it, "/v1/orders"; records are JSON. */

/*
 * Before the first call. From then on, what is not in the collection does not exist: an empty `record` says
 * only that. False if the record is no object with an id.
 */
MUST_CHECK bool sink_put_record(struct sink *sink, struct slice host, struct slice collection,
                                struct slice record);
/* As it stands: empty if it does not exist, and "null" if that or its content is not known. */
struct slice sink_record(struct sink *sink, struct slice host, struct slice collection, struct slice id);
/* All that are known to exist, oldest first. The list is in `arena`, and borrows from the candidate. */
slice_list sink_records(struct sink *sink, struct arena *arena, struct slice host, struct slice collection);

/* JSON-RPC, MCP and GraphQL say no under status 200. */
bool call_was_accepted(const struct call *call);
