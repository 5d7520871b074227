#include "tests/sink/state/shop.h"

#include "sink/contract/contract.h"

#include <stdio.h>

void shop_free(struct shop *s)
{
    case_free(s->candidate);
    case_free(s->recorded);
    contract_free(s->contract);
}

void shop_use_contract(struct shop *s)
{
    struct error err = {0};
    s->contract = contract_load(test_path("sink/state/shop.yaml"), &err);
    if (!s->contract)
        fail_msg("%s", err.cause);
}

const char *text_of(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    return arena_copy(test_arena(), slice_of(text)).ptr;
}

static const char *with_host(const char *line)
{
    struct slice target = slice_of(line), method = slice_cut(&target, ' ');
    return slice_starts_with(target, S("/")) ? text_of("%.*s http://shop.test%.*s", FMT(method), FMT(target))
                                             : line;
}

struct call *shop_record(struct shop *s, const char *line, const char *body, const char *answer)
{
    if (s->recorded->turns.count == 0)
        test_add_turn(s->recorded, "{}", "{}");
    return test_add_call(s->recorded, line[0] == 'G' ? CALL_READ : CALL_WRITE, with_host(line), body, answer);
}

void shop_begin_case(struct shop *s)
{
    case_free(s->candidate);
    s->candidate = case_new();
    s->candidate->verdict = arena_new(&s->candidate->arena, struct verdict);
    s->aliases = (alias_list){0};
    s->orders.collection = S("/orders");
    s->resources.list.items = &s->orders;
    s->resources.list.count = 1;
    s->host = (struct world_host){"shop.test", .contract = s->contract, .resources = &s->resources};
    s->world.hosts.items = &s->host;
    s->world.hosts.count = 1;
    s->sink = sink_new(&(struct sink_options){s->recorded, s->candidate, &s->aliases, .world = &s->world});
    sink_begin_turn(s->sink, s->recorded->turns.items);
}

static void check_against_contract(const struct shop *s)
{
    AUTO_ARENA struct arena arena = {0};
    const struct message *answer = s->last.response;
    const struct endpoint *endpoint = contract_route(s->contract, s->last.request).endpoint;
    const struct documented_response *documented =
        endpoint ? endpoint_response(endpoint, answer->status) : NULL;
    const struct payload *payload = documented ? payload_for(documented->payloads, S("")) : NULL;
    if (!payload)
        return;
    misfit_list misfits =
        schema_check(contract_schemas(s->contract), &arena, payload->schema,
                     json_parse(&arena, answer->body, NULL), (struct schema_check){IN_RESPONSE});
    EACH (misfit, misfits)
        fail_msg("%.*s %.*s in %.*s", FMT(misfit->field), FMT(misfit->problem), FMT(answer->body));
}

struct slice shop_ask(struct shop *s, const char *line, const char *body)
{
    struct arena *arena = &s->candidate->arena;
    struct message *request = test_request(arena, with_host(line), body);
    if (s->header.name.len) {
        message_add_header(arena, request, s->header.name, s->header.value);
        request->headers.items[request->headers.count - 1] = request->headers.items[0];
        request->headers.items[0] = s->header;
    } else if (is_alpha(body[0])) {
        message_add_header(arena, request, S("content-type"), S("application/x-www-form-urlencoded"));
    }
    s->header = (struct header){0};
    s->last = *sink_answer(s->sink, request);
    if (s->contract)
        check_against_contract(s);
    return s->last.response->body;
}

int shop_status(struct shop *s, const char *line, const char *body)
{
    shop_ask(s, line, body);
    return s->last.response->status;
}

struct slice shop_field(const struct shop *s, const char *path)
{
    const struct json *value = json_path(json_parse(test_arena(), s->last.response->body, NULL), path);
    if (!value)
        return S("");
    return arena_copy(test_arena(), value->type == JSON_STRING ? json_text(test_arena(), value) : value->raw);
}
