/* Refuses the calls that break a host's contract, unless production shows that the contract is wrong. */
#include "core/base/map.h"
#include "core/case/classify.h"
#include "core/case/compare.h"
#include "core/wire/url.h"
#include "sink/contract/contract.h"
#include "sink/contracted.h"

enum { MAX_NAMED_MISFITS = 8, LONGEST_PATH = 200 };

static void note(const struct scene *scene, const struct message *request, struct slice method,
                 struct slice path, struct slice problem)
{
    case_add_violation(scene->candidate, S("contract"),
                       arena_printf(scene->arena, "%.*s %.*s%.*s: %.*s", FMT(method), FMT(request->host),
                                    FMT(path), FMT(problem)));
}

static bool production_called(const struct scene *scene, const struct message *request)
{
    EACH (turn, scene->recorded->turns)
        EACH (call, turn->calls)
            if (call->answered_by != ANSWERED_BY_REFUSAL && requests_share_operation(call->request, request))
                return true;
    return false;
}

/* Beside a recording, a contract for any host has no say over the agent's other services. */
static bool is_for_another_service(const struct scene *scene, const struct contract *contract,
                                   struct slice host)
{
    const struct world_host *known = world_host(scene->world, host);
    if (!known || known->name || scene->recorded->turns.count == 0)
        return false;
    slice_list servers = contract_hosts(contract);
    EACH (server, servers)
        if (slice_equal_nocase(host_without_port(*server), host_without_port(host)))
            return false;
    EACH (turn, scene->recorded->turns)
        EACH (call, turn->calls)
            if (slice_equal_nocase(call->request->host, host) &&
                contract_route(contract, call->request).endpoint)
                return false;
    return true;
}

static struct slice path_without_ids(struct arena *arena, const struct message *request)
{
    AUTO_BUFFER struct buffer path = {0};
    struct slice rest = slice_head(target_path(request->target), LONGEST_PATH);
    slice_skip(&rest, S("/"));
    do {
        struct slice segment = slice_cut(&rest, '/');
        buffer_add_byte(&path, '/');
        buffer_add(&path, segment_is_id(segment) ? S("{id}") : segment);
    } while (rest.len);
    return buffer_move(&path, arena);
}

static struct slice allowed_methods(struct arena *arena, const struct contract *contract,
                                    struct message probe)
{
    AUTO_BUFFER struct buffer allowed = {0};
    for (struct slice rest = S(HTTP_METHODS); rest.len;) {
        probe.method = slice_cut(&rest, ' ');
        if (contract_route(contract, &probe).endpoint)
            buffer_printf(&allowed, "%s%.*s", allowed.len ? ", " : "", FMT(probe.method));
    }
    return buffer_move(&allowed, arena);
}

static bool refuse_undocumented(const struct scene *scene, const struct contract *contract, struct call *call,
                                bool path_is_known)
{
    const struct message *request = call->request;
    if (call->kind == CALL_MODEL || call->kind == CALL_TELEMETRY || is_token_grant(request) ||
        production_called(scene, request) || is_for_another_service(scene, contract, request->host))
        return false;
    struct slice path = path_without_ids(scene->arena, request);
    if (!path_is_known) {
        note(scene, request, request->method, path, S("the contract has no such path"));
        return scene_refuse(scene, call, (struct objection){404, "not_found", S("There is no such path.")});
    }
    struct slice allowed = allowed_methods(scene->arena, contract, *request);
    note(scene, request, request->method, path, S("the contract has no such method on this path"));
    scene_refuse(scene, call,
                 (struct objection){405, "method_not_allowed",
                                    arena_printf(scene->arena, "This path takes only %.*s.", FMT(allowed))});
    message_add_header(scene->arena, call->response, S("allow"), allowed);
    return true;
}

/* Which element of a list it was makes no difference. */
static struct slice identity_of(struct arena *arena, const struct misfit *misfit)
{
    /* In a shape all unknown fields look alike, and one that production sent must not excuse the others. */
    struct slice field = misfit->kind == MISFIT_UNKNOWN ? misfit->field : misfit->shape;
    return arena_printf(arena, "%.*s %.*s", FMT(field), FMT(misfit->problem));
}

/* What the real service has been seen to accept on this operation, whatever its contract says. */
static void find_tolerated(const struct scene *scene, struct arena *arena, const struct contract *contract,
                           const struct endpoint *endpoint, struct map *tolerated)
{
    EACH (turn, scene->recorded->turns)
        EACH (call, turn->calls) {
            if (!call_succeeded(call) || world_contract(scene->world, call->request->host) != contract ||
                contract_route(contract, call->request).endpoint != endpoint)
                continue;
            misfit_list misfits = contract_check_request(contract, arena, endpoint, call->request, false);
            EACH (misfit, misfits)
                map_put(tolerated, identity_of(arena, misfit), tolerated);
        }
}

static misfit_list faults_of(const struct scene *scene, struct arena *arena, const struct contract *contract,
                             const struct endpoint *endpoint, const struct message *request)
{
    misfit_list misfits = contract_check_request(contract, arena, endpoint, request, false), faults = {0};
    AUTO_MAP struct map tolerated = {0};
    if (misfits.count)
        find_tolerated(scene, arena, contract, endpoint, &tolerated);
    EACH (misfit, misfits)
        if (faults.count < MAX_NAMED_MISFITS && !map_get(&tolerated, identity_of(arena, misfit)))
            *list_push(arena, &faults) = *misfit;
    return faults;
}

static bool documents(const struct endpoint *endpoint, struct slice status)
{
    EACH (response, endpoint->responses)
        if (slice_equal(response->status, status))
            return true;
    return false;
}

/* Where both are documented, 400 is for a body that cannot be read, and 422 for values that are wrong. */
static int status_for(const struct endpoint *endpoint, misfit_list faults)
{
    bool is_unreadable = false;
    EACH (fault, faults) {
        if (slice_equal(fault->field, S(FIELD_MEDIA_TYPE)))
            return 415;
        is_unreadable |= fault->depth == 0 && slice_equal(fault->field, S(FIELD_BODY));
    }
    return documents(endpoint, S("422")) && !(is_unreadable && documents(endpoint, S("400"))) ? 422 : 400;
}

bool contract_refuses(const struct scene *scene, struct call *call)
{
    const struct contract *contract = world_contract(scene->world, call->request->host);
    if (!contract)
        return false;
    struct route route = contract_route(contract, call->request);
    if (!route.endpoint)
        return refuse_undocumented(scene, contract, call, route.path_is_known);
    AUTO_ARENA struct arena scratch = {0};
    misfit_list faults = faults_of(scene, &scratch, contract, route.endpoint, call->request);
    if (faults.count == 0)
        return false;
    AUTO_BUFFER struct buffer text = {0};
    EACH (fault, faults)
        buffer_printf(&text, "%s%.*s %.*s", text.len ? "; " : "", FMT(fault->field), FMT(fault->problem));
    struct slice message = buffer_move(&text, scene->arena), field = faults.items[0].field;
    note(scene, call->request, route.endpoint->method,
         arena_printf(&scratch, "%.*s%.*s", FMT(route.base), FMT(route.endpoint->path)), message);
    slice_skip(&field, S("?"));
    int status = status_for(route.endpoint, faults);
    return scene_refuse(scene, call,
                        (struct objection){status,
                                           status == 415 ? "unsupported_media_type" : "invalid_request",
                                           message, arena_copy(scene->arena, field)});
}
