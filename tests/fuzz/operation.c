/* A canonical GraphQL document means what its source does, and JSON-RPC's content and answers are JSON. */
#include "core/case/operation.h"

#include "core/wire/jsonrpc.h"
#include "sink/rpc.h"
#include "tests/support/fuzz.h"

static void check_graphql(struct arena *arena, struct slice text)
{
    struct graphql_document first = graphql_read(arena, text, S(""));
    struct graphql_document again = graphql_read(arena, first.canonical, S(""));
    assert(slice_equal(first.canonical, again.canonical) && slice_equal(first.name, again.name));
    assert(first.only_queries == again.only_queries);
    assert(first.fields.count == again.fields.count);
    for (size_t i = 0; i < first.fields.count; i++)
        assert(slice_equal(first.fields.items[i], again.fields.items[i]));
}

/* Fields are names, wherever in a request their document stands. */
static void check_fields(struct arena *arena, struct slice text)
{
    struct message own = {.method = S("POST"), .target = S("/graphql"), .body = text}, other = own;
    message_add_header(arena, &own, S("content-type"), S("application/graphql"));
    assert(graphql_fields_of(arena, &own).names.count == graphql_read(arena, text, S("")).fields.count);
    other.target = arena_printf(arena, "/graphql?%.*s", FMT(text));
    struct graphql_fields fields = graphql_fields_of(arena, &other);
    EACH (name, fields.names)
        assert(name->len && (is_alnum(name->ptr[0]) || name->ptr[0] == '_'));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct message request = {.method = S("POST"), .target = S("/graphql"), .body = slice_at(data, size)};
    check_graphql(&arena, request.body);
    check_fields(&arena, request.body);
    struct operation operation = operation_of(&arena, &request);
    assert(operation.name.len == 0 || json_parse(&arena, operation.content, NULL));
    struct message *answer = rpc_answer(&arena, &request, S(""), NULL);
    if (!answer)
        return 0;
    rpc_echo_ids(&arena, answer, &request, &request);
    struct rpc_messages asked = rpc_read(&arena, &request), got = rpc_read(&arena, answer);
    EACH (message, asked)
        assert(!message->id || message->method.len == 0 || rpc_response_to(got, message->id));
    return 0;
}
