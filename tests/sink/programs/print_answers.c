/*
 * print_answers CONTRACT SEEDS: prints, as JSON Lines, what the sink would answer to every operation, for
 * judge_answers.mjs. It goes round the sink, whose state and validation would answer many of them first.
 */
#include "sink/contract/contract.h"
#include "sink/contracted.h"
#include "sink/schema/generate.h"

#include <stdio.h>

static void print(const struct endpoint *endpoint, const char *kind, const struct message *answer)
{
    AUTO_BUFFER struct buffer line = {0};
    buffer_add_byte(&line, '{');
    json_write_member(&line, "kind", slice_of(kind));
    json_write_member(&line, "method", endpoint->method);
    json_write_member(&line, "path", endpoint->path);
    if (answer) {
        buffer_printf(&line, ",\"status\":%d", answer->status);
        json_write_member(&line, "type", message_header(answer, "content-type"));
        json_write_member(&line, "body", answer->body);
    }
    printf("%.*s}\n", FMT(buffer_slice(&line)));
}

/* NULL if it does not fit. */
static struct message *generated(const struct scene *scene, const struct payload *payload, int status,
                                 struct generation how)
{
    AUTO_BUFFER struct buffer body = {0};
    if (!schema_generate(contract_schemas(world_contract(scene->world, S(""))), &body, payload->schema, how))
        return NULL;
    struct message *m = arena_new(scene->arena, struct message);
    *m = (struct message){.status = status, .body = buffer_move(&body, scene->arena)};
    message_add_header(scene->arena, m, S("content-type"), payload->media_type);
    return m;
}

static struct message *request_for(const struct scene *scene, const struct endpoint *endpoint)
{
    const struct payload *payload = payload_for(endpoint->bodies, S(""));
    struct generation how = {.direction = IN_REQUEST, .seed = scene->world->seed};
    struct message *request = payload ? generated(scene, payload, 0, how) : NULL;
    request = request ? request : arena_new(scene->arena, struct message);
    AUTO_BUFFER struct buffer target = {0};
    for (struct slice rest = endpoint->path; rest.len; slice_cut(&rest, '}')) {
        bool has_parameter = slice_contains(rest, S("{"));
        buffer_add(&target, slice_cut(&rest, '{'));
        buffer_add(&target, !has_parameter ? S("") : scene->world->seed % 2 ? S("x7") : S("7"));
    }
    request->method = endpoint->method;
    request->target = buffer_move(&target, scene->arena);
    return request;
}

static bool documents_success(const struct endpoint *endpoint)
{
    EACH (response, endpoint->responses)
        if (slice_find_byte(S("23d"), response->status.ptr[0]) != NOT_FOUND &&
            !slice_equal(response->status, S("304")))
            return true;
    return false;
}

static void print_operation(const struct world *world, const struct endpoint *endpoint)
{
    AUTO_ARENA struct arena arena = {0};
    struct scene scene = {.arena = &arena, .world = world};
    struct message *request = request_for(&scene, endpoint);
    endpoint = contract_route(world_contract(world, S("")), request).endpoint;
    if (!endpoint)
        return;
    if (documents_success(endpoint))
        print(endpoint, "answer", contract_answer(&scene, request));
    EACH (response, endpoint->responses) {
        uint64_t status;
        if (!slice_to_u64(response->status, &status))
            status = slice_starts_with(response->status, S("2")) ? 200 : 400;
        const struct payload *payload = payload_for(
            endpoint_response(endpoint, (int)status) == response ? response->payloads : (payload_list){0},
            S(""));
        if (!payload || !payload->schema || !slice_contains(payload->media_type, S("json")))
            continue;
        struct generation how = {
            .direction = IN_RESPONSE, .seed = world->seed, .sparse = world->seed % 3 == 2};
        print(endpoint, "generated", generated(&scene, payload, (int)status, how));
        struct objection objection = {(int)status, "invalid_value", S("must be an integer"),
                                      S("items[0].sku")};
        if (status >= 400 && endpoint->responses.count > 1)
            print(endpoint, "error", contract_error(&scene, request, objection));
    }
}

int main(int argc, char **argv)
{
    struct error err = {.cause = "usage: print_answers CONTRACT SEEDS"};
    struct world_host any = {0};
    struct world world = {.hosts = {.items = &any, .count = 1}};
    uint64_t seeds;
    if (argc != 3 || !slice_to_u64(slice_of(argv[2]), &seeds) ||
        !(any.contract = contract_load(argv[1], &err))) {
        fprintf(stderr, "%s\n", err.cause);
        return 2;
    }
    endpoint_list endpoints = contract_endpoints(any.contract);
    for (; world.seed < seeds; world.seed++)
        EACH (endpoint, endpoints)
            print_operation(&world, endpoint);
    contract_free(any.contract);
    return 0;
}
