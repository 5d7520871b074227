#include "sink/idempotency.h"

#include "core/case/compare.h"
#include "core/wire/url.h"
#include "sink/result.h"
#include "sink/rpc.h"
#include "sink/tools/tools.h"

struct first_use {
    struct call call;
    const struct call *recorded; /* production's same call, or NULL */
};

/* Empty if the call has no key. */
static struct slice host_and_key(struct arena *arena, const struct call *call)
{
    struct slice key = call->kind == CALL_WRITE ? idempotency_key(arena, call->request) : S("");
    if (key.len == 0)
        return key;
    struct slice host = call->request->host;
    if (slice_ends_with(host, S(":80")) || slice_ends_with(host, S(":443")))
        host = host_without_port(host);
    AUTO_BUFFER struct buffer name = {0};
    for (size_t i = 0; i < host.len; i++)
        buffer_add_byte(&name, to_lower(host.ptr[i]));
    buffer_add_byte(&name, ' ');
    buffer_add(&name, key);
    return buffer_move(&name, arena);
}

static bool is_same_request(const struct scene *scene, const struct call *first, const struct call *again)
{
    AUTO_ARENA struct arena scratch = {0};
    struct comparison itself = {&scratch, scene->candidate, scene->candidate, &(alias_list){0}};
    return requests_match(&itself, first->request, again->request, COMPARE_CONTENT);
}

bool answer_repeated_key(const struct scene *scene, const struct used_keys *keys, struct call *call,
                         const struct call *recorded)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct first_use *first = lookup_get(&keys->by_host_and_key, host_and_key(&scratch, call));
    if (!first || (recorded && first->recorded &&
                   slice_equal(host_and_key(&scratch, recorded), host_and_key(&scratch, first->recorded))))
        return false;
    /* The IETF's draft has 422 for this, and Stripe 400. */
    if (!is_same_request(scene, &first->call, call))
        return scene_refuse(scene, call,
                            (struct objection){is_stripe_request(call->request) ? 400 : 422,
                                               "idempotency_error",
                                               S("This idempotency key was used for another request.")});
    call->answered_by = first->call.answered_by;
    call->response = message_borrow(scene->arena, first->call.response);
    if (!message_header(call->response, "idempotent-replayed").ptr)
        message_add_header(scene->arena, call->response, S("Idempotent-Replayed"), S("true"));
    rpc_echo_ids(scene->arena, call->response, first->call.request, call->request);
    return true;
}

bool note_key(const struct scene *scene, struct used_keys *keys, const struct call *call,
              const struct call *recorded)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice name = host_and_key(&scratch, call);
    if (name.len == 0 || !call_was_accepted(call))
        return true;
    const struct first_use *known = lookup_get(&keys->by_host_and_key, name);
    /* If production's server took another request under the key, then it acted on it. */
    if (known)
        return !is_same_request(scene, &known->call, call);
    struct first_use *first = arena_new(scene->arena, struct first_use);
    *first = (struct first_use){*call, recorded};
    lookup_put(scene->arena, &keys->by_host_and_key, name, first);
    return true;
}
