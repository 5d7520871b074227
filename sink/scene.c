#include "sink/scene.h"

#include "sink/contracted.h"
#include "sink/mcp.h"

#include <xxhash.h>

uint64_t scene_seed(const struct scene *scene, struct slice purpose)
{
    uint64_t own = scene->candidate ? scene->candidate->trial.seed : 0;
    return XXH3_64bits_withSeed(purpose.ptr, purpose.len, own ? own : scene->world->seed);
}

struct message *json_answer(struct arena *arena, int status, struct slice body)
{
    struct message *answer = arena_new(arena, struct message);
    *answer = (struct message){.status = status, .body = body};
    message_add_header(arena, answer, S("content-type"), S("application/json"));
    return answer;
}

/* The shape that the clients of Stripe and OpenAI read, among others. */
static struct message *common_error(struct arena *arena, struct objection objection)
{
    AUTO_BUFFER struct buffer body = {0};
    buffer_add(&body, S("{\"error\":{"));
    json_write_member(&body, "code", slice_of(objection.code));
    json_write_member(&body, "message", objection.message);
    if (objection.field.len)
        json_write_member(&body, "param", objection.field);
    buffer_add(&body, S("}}"));
    return json_answer(arena, objection.status, buffer_move(&body, arena));
}

struct message *scene_error(const struct scene *scene, const struct message *request,
                            struct objection objection)
{
    struct message *error = rpc_error(scene->arena, request, objection);
    error = error ? error : contract_error(scene, request, objection);
    return error ? error : common_error(scene->arena, objection);
}

bool scene_refuse(const struct scene *scene, struct call *call, struct objection objection)
{
    call->answered_by = ANSWERED_BY_REFUSAL;
    call->response = scene_error(scene, call->request, objection);
    return true;
}
