#include "sink/drift/drift.h"

#include "core/wire/url.h"
#include "sink/drift/census.h"
#include "sink/drift/names.h"
#include "sink/mcp.h"

struct drift {
    const struct world *world;
    struct catalog catalog;
    struct census census;
};

/* One call under examination. */
struct hearing {
    struct drift *drift;
    struct arena *arena;
    const struct agent_case *c;
    const struct message *request, *response;
    const struct contract *contract;
    struct slice host, operation;
    bool was_rejected; /* then the host agrees with its contract that the request was wrong */
};

struct drift *drift_new(const struct world *world)
{
    struct drift *drift = must_alloc(sizeof(*drift));
    drift->world = world;
    census_init(&drift->census);
    return drift;
}

void drift_free(struct drift *drift)
{
    catalog_free(&drift->catalog);
    census_free(&drift->census);
    free(drift);
}

struct drift_report drift_report(struct drift *drift)
{
    return census_report(&drift->census);
}

static void leave_out(const struct hearing *h, enum left_out why)
{
    h->drift->census.left_out[why].value++;
}

static void find(const struct hearing *h, enum schema_direction side, enum drift_kind kind,
                 struct slice field, struct slice problem)
{
    census_finding(&h->drift->census, (struct drift_finding){
                                          .kind = kind,
                                          .host = h->host,
                                          .operation = h->operation,
                                          .side = side == IN_REQUEST ? "request" : "response",
                                          .status = side == IN_REQUEST ? 0 : h->response->status,
                                          .field = field,
                                          .problem = problem,
                                          .example = h->c->id,
                                      });
}

static struct schema_check survey_of(enum schema_direction side)
{
    return (struct schema_check){.direction = side, .finds_undocumented = true, .surveys = true};
}

/* A surrogate keeps its type, and a mask nothing. Redaction also respells parts of strings. */
static bool may_be_redaction(const struct agent_case *c, const struct misfit *misfit)
{
    struct slice keyword = slice_of(misfit->keyword);
    if (!c->redacted || misfit->kind != MISFIT_WRONG)
        return false;
    return slice_equal(misfit->text, S(MASK)) ||
           slice_is_one_of(keyword, "pattern format minLength maxLength uniqueItems") ||
           (!slice_equal(keyword, S("type")) && holds_surrogate(c, misfit->text));
}

static enum drift_kind kind_of(const struct misfit *misfit)
{
    if (misfit->kind == MISFIT_MISSING)
        return DRIFT_MISSING;
    return slice_equal(slice_of(misfit->keyword), S("type")) ? DRIFT_TYPE : DRIFT_VALUE;
}

static void find_misfits(const struct hearing *h, enum schema_direction side, misfit_list misfits)
{
    EACH (misfit, misfits) {
        struct slice keyword = slice_of(misfit->keyword),
                     field = misfit->shape.len ? misfit->shape : misfit->field;
        if (slice_equal(keyword, S(KEYWORD_UNCHECKED)))
            leave_out(h, LEFT_OUT_COSTLY);
        else if (may_be_redaction(h->c, misfit))
            continue;
        else if (misfit->kind == MISFIT_UNKNOWN)
            find(h, side, DRIFT_FIELD, name_of_field(h->arena, field), S("is not documented"));
        else if (side == IN_RESPONSE || !h->was_rejected)
            find(h, side, kind_of(misfit), field, misfit->problem);
    }
}

static bool is_whole(const struct hearing *h, const struct message *m)
{
    if (m->omitted.len || m->unfinished)
        leave_out(h, LEFT_OUT_BODY);
    return !m->omitted.len && !m->unfinished;
}

static void hold_request(const struct hearing *h, const struct endpoint *endpoint)
{
    is_whole(h, h->request); /* its parameters are checked either way */
    find_misfits(h, IN_REQUEST, contract_check_request(h->contract, h->arena, endpoint, h->request, true));
}

/* Beside a documented success, `default` stands for errors. */
static const struct documented_response *documented_for(const struct endpoint *endpoint, int status)
{
    const struct documented_response *found = endpoint_response(endpoint, status);
    if (found && status / 100 == 2 && !slice_starts_with(found->status, S("2")))
        EACH (other, endpoint->responses)
            if (slice_starts_with(other->status, S("2")))
                return NULL;
    return found;
}

static void hold_response(const struct hearing *h, const struct endpoint *endpoint)
{
    const struct documented_response *documented = documented_for(endpoint, h->response->status);
    if (!documented) {
        find(h, IN_RESPONSE, DRIFT_STATUS, S(""), S("is not documented"));
        return;
    }
    if (!is_whole(h, h->response) || h->response->body.len == 0 || documented->payloads.count == 0)
        return;
    struct slice type = message_media_type(h->response);
    const struct payload *payload = payload_for(documented->payloads, type);
    if (!payload) {
        find(h, IN_RESPONSE, DRIFT_VALUE, S("header content-type"), S("is not a documented media type"));
        return;
    }
    bool says_json = slice_ends_with_nocase(type, S("/json")) || slice_ends_with_nocase(type, S("+json"));
    const struct json *body =
        says_json || type.len == 0 ? json_parse(h->arena, h->response->body, NULL) : NULL;
    if (body)
        find_misfits(h, IN_RESPONSE,
                     schema_check(contract_schemas(h->contract), h->arena, payload->schema, body,
                                  survey_of(IN_RESPONSE)));
    else if (says_json && payload->schema)
        find(h, IN_RESPONSE, DRIFT_TYPE, S(""), S("is not valid JSON"));
}

static void hold_to_contract(struct hearing *h)
{
    const struct endpoint *endpoint = contract_route(h->contract, h->request).endpoint;
    if (!endpoint) {
        h->operation = name_of_operation(h->arena, h->c, h->contract, h->request);
        find(h, IN_REQUEST, DRIFT_OPERATION, S(""), S("is not documented"));
        return;
    }
    h->operation = arena_printf(h->arena, "%.*s %.*s", FMT(endpoint->method), FMT(endpoint->path));
    h->was_rejected = h->response && h->response->status / 100 == 4;
    hold_request(h, endpoint);
    if (h->response)
        hold_response(h, endpoint);
}

static void hold_to_listing(struct hearing *h, const struct rpc_message *message, struct listed_tool tool)
{
    h->operation = arena_printf(h->arena, "tool %.*s", FMT(mcp_tool(h->arena, message)));
    if (tool.listing == LISTING_LACKS_IT) {
        find(h, IN_REQUEST, DRIFT_OPERATION, S(""), S("is not listed"));
        return;
    }
    const struct json *answer = rpc_response_to(rpc_read(h->arena, h->response), message->id);
    h->was_rejected = json_get(answer, "error") || json_is(json_path(answer, "result.isError"), JSON_TRUE);
    find_misfits(h, IN_REQUEST,
                 mcp_check(h->arena, tool.input_schema, json_get(message->params, "arguments"),
                           survey_of(IN_REQUEST)));
    if (!h->response || !is_whole(h, h->response) || !json_path(answer, "result.content") ||
        h->was_rejected || tool.output_schema.len == 0)
        return;
    const struct json *content = json_path(answer, "result.structuredContent");
    if (content)
        find_misfits(h, IN_RESPONSE,
                     mcp_check(h->arena, tool.output_schema, content, survey_of(IN_RESPONSE)));
    else
        find(h, IN_RESPONSE, DRIFT_MISSING, S("structuredContent"), S("is required"));
}

/* Returns whether it called a tool of a server whose list is known. */
static bool hold_tools(struct hearing *h, struct rpc_messages messages)
{
    bool held = false;
    EACH (message, messages) {
        struct listed_tool tool = catalog_tool(&h->drift->catalog, h->request, mcp_tool(h->arena, message));
        if (tool.listing == LISTING_UNKNOWN)
            continue;
        census_call(&h->drift->census, h->host, COVERED);
        hold_to_listing(h, message, tool);
        held = true;
    }
    return held;
}

/* A contract that was given for any host is surely this call's if it knows the host or the path. */
static bool contract_claims(const struct hearing *h)
{
    if (world_host(h->drift->world, h->request->host)->name)
        return true;
    slice_list hosts = contract_hosts(h->contract);
    EACH (host, hosts)
        if (slice_equal_nocase(host_without_port(*host), host_without_port(h->host)))
            return true;
    struct route route = contract_route(h->contract, h->request);
    return route.endpoint || route.path_is_known;
}

static struct hearing hearing_of(struct drift *drift, struct arena *arena, const struct agent_case *c,
                                 const struct message *request, const struct message *response)
{
    bool has_usual_port =
        slice_ends_with(request->host, S(":80")) || slice_ends_with(request->host, S(":443"));
    return (struct hearing){drift,
                            arena,
                            c,
                            request,
                            response,
                            world_contract(drift->world, request->host),
                            has_usual_port ? host_without_port(request->host) : request->host};
}

static void hold(struct hearing *h)
{
    struct slice target = slice_from(h->request->target, 1);
    if (h->contract && slice_is_one_of(target, OMITTED_UNINSPECTABLE " " OMITTED_RESIDUE)) {
        leave_out(h, LEFT_OUT_TARGET);
        return;
    }
    census_call(&h->drift->census, h->host,
                !h->contract         ? COVERED_BY_NOTHING
                : contract_claims(h) ? COVERED
                                     : COVERED_PERHAPS);
    if (h->contract)
        hold_to_contract(h);
}

static bool is_real(const struct call *call)
{
    enum answerer by = call->answered_by;
    return call->fault.len == 0 && (by == ANSWERED_BY_PRODUCTION || by == ANSWERED_BY_RECORDING ||
                                    by == ANSWERED_BY_TENANT || by == ANSWERED_BY_LIVE_MODEL);
}

static void add_call(struct drift *drift, const struct agent_case *c, const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct hearing h = hearing_of(drift, &scratch, c, call->request, call->response);
    struct rpc_messages messages = rpc_read(&scratch, call->request);
    if (mcp_request_is_upkeep(call->request) || (messages.count == 1 && mcp_is_lookup(messages.items)))
        return;
    if (!is_real(call)) {
        leave_out(&h, LEFT_OUT_NOT_REAL);
        return;
    }
    if (hold_tools(&h, messages))
        return;
    if (h.contract && (call->kind == CALL_MODEL || call->kind == CALL_TELEMETRY || messages.count) &&
        !contract_claims(&h))
        h.contract = NULL;
    hold(&h);
}

/* A capture without the agent's port takes every exchange for a turn, those with a vendor too. */
static void add_turn(struct drift *drift, const struct agent_case *c, const struct turn *turn)
{
    AUTO_ARENA struct arena scratch = {0};
    struct hearing h = hearing_of(drift, &scratch, c, turn->request, turn->response);
    if (h.contract && contract_claims(&h))
        hold(&h);
}

void drift_add_case(struct drift *drift, const struct agent_case *c)
{
    drift->census.cases++;
    EACH (turn, c->turns) {
        if (turn->request && !c->verdict)
            add_turn(drift, c, turn);
        EACH (call, turn->calls) {
            if (is_real(call))
                catalog_learn(&drift->catalog, call->request, call->response);
            add_call(drift, c, call);
        }
    }
}
