#include "cli/sink_hosts.h"

#include "core/wire/mail.h"
#include "core/wire/url.h"
#include "sink/contract/contract.h"
#include "sink/state/state.h"

/* How well a host suits a request, from worst to best. */
enum fit { FIT_NONE, FIT_POSSIBLE, FIT_COLLECTION, FIT_OPERATION, FIT_TARGET, FIT_IN_PATH, FIT_NAMED };

struct guess {
    const struct message *request;
    enum fit fit;
    struct slice host, scheme;
    bool is_tied;
};

static struct slice first_segment(struct slice target)
{
    struct slice path = slice_from(target_path(target), 1);
    return slice_cut(&path, '/');
}

static void consider(struct guess *best, struct slice host, struct slice scheme, enum fit fit)
{
    if (slice_equal_nocase(host, best->request->host) ||
        slice_equal_nocase(host, host_without_port(best->request->host)))
        fit = FIT_NAMED;
    else if (slice_equal_nocase(host, first_segment(best->request->target)) && slice_contains(host, S(".")))
        fit = FIT_IN_PATH;
    if (fit > best->fit)
        *best = (struct guess){best->request, fit, host, scheme};
    else if (fit == best->fit && !slice_equal_nocase(host, best->host))
        best->is_tied = true;
}

/* "/v1/orders" of both itself and "/v1/orders/7/refunds". */
static struct slice collection_of(struct slice target)
{
    struct slice path = target_path(target), rest = path;
    while (rest.len) {
        size_t start = path.len - rest.len;
        if (segment_is_id(slice_cut(&rest, '/')) && start)
            return slice_head(path, start - 1);
    }
    return path;
}

static enum fit fit_of_recorded(const struct call *call, struct message request)
{
    const struct message *recorded = call->request;
    request.host = recorded->host;
    if (requests_share_operation(recorded, &request))
        return slice_equal(recorded->target, request.target) ? FIT_TARGET : FIT_OPERATION;
    if (slice_equal(collection_of(recorded->target), collection_of(request.target)))
        return FIT_COLLECTION;
    return call->kind == CALL_READ || call->kind == CALL_WRITE ? FIT_POSSIBLE : FIT_NONE;
}

static void consider_recorded(struct guess *best, const struct call *call)
{
    const struct message *recorded = call->request;
    /* Once a host has the operation, only the same target speaks more for it. */
    if (best->fit >= FIT_OPERATION && slice_equal(recorded->host, best->host) &&
        !slice_equal(recorded->target, best->request->target))
        return;
    if (message_is_mail(recorded) == message_is_mail(best->request))
        consider(best, recorded->host, recorded->scheme, fit_of_recorded(call, *best->request));
}

static enum fit fit_of_configured(const struct world_host *host, struct message request)
{
    request.host = slice_of(host->name);
    if (host->contract && contract_route(host->contract, &request).endpoint)
        return FIT_COLLECTION;
    if (host->resources)
        EACH (resource, host->resources->list)
            if (slice_starts_with(request.target, slice_head(resource->collection,
                                                             slice_find_byte(resource->collection, '{'))))
                return FIT_COLLECTION;
    return FIT_POSSIBLE;
}

static bool is_for_port(const struct message *request, uint16_t port)
{
    uint64_t named;
    return slice_to_u64(slice_from(request->host, host_without_port(request->host).len + 1), &named) &&
           named == port;
}

void address_to_known_host(const struct world *world, const struct agent_case *recorded, uint16_t port,
                           struct message *request)
{
    /* A port that a container publishes may be another, but the name is then the machine's own. */
    if (!is_for_port(request, port) &&
        !slice_is_one_of(host_without_port(request->host), "localhost 127.0.0.1 [::1]"))
        return;
    struct guess best = {request};
    EACH (turn, recorded->turns)
        EACH (call, turn->calls)
            consider_recorded(&best, call);
    EACH (host, world->hosts)
        if (host->name && !message_is_mail(request))
            consider(&best, slice_of(host->name), request->scheme, fit_of_configured(host, *request));
    if (best.fit == FIT_NONE || (best.fit == FIT_POSSIBLE && best.is_tied))
        return;
    if (best.fit == FIT_IN_PATH) {
        request->target = slice_from(request->target, best.host.len + 1);
        request->target = request->target.len ? request->target : S("/");
    }
    request->host = best.host;
    request->scheme = best.scheme;
}
