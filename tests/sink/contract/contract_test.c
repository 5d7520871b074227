#include "core/wire/url.h"
#include "sink/contract/contract.h"
#include "sink/contracted.h"
#include "tests/support/support.h"

#define FORM "content-type:application/x-www-form-urlencoded"
#define MULTIPART "content-type:multipart/form-data; boundary=\"b\""
#define PART(disposition, content) \
    "--b\r\nContent-Disposition: form-data; " disposition "\r\n\r\n" content "\r\n"
#define AUTO_CONTRACT AUTO(release)

static void release(struct contract **contract)
{
    contract_free(*contract);
}

static struct contract *load(const char *name)
{
    struct error err;
    struct contract *contract =
        contract_load(test_path(arena_printf(test_arena(), "sink/contract/%s", name).ptr), &err);
    if (!contract)
        fail_msg("%s", err.cause);
    return contract;
}

struct row {
    const char *line; /* "GET /orders" */
    const char *expected;
    const char *body, *header; /* "name:value", in place of any other */
};

static struct message *request_of(const struct row *row)
{
    struct slice target = slice_of(row->line), method = slice_cut(&target, ' '),
                 value = slice_of(row->header);
    struct slice line = arena_printf(test_arena(), "%.*s https://shop.test%.*s", FMT(method), FMT(target));
    struct message *request = test_request(test_arena(), line.ptr, row->body ? row->body : "");
    if (row->header) {
        struct slice name = slice_cut(&value, ':');
        request->headers.count = 0;
        message_add_header(test_arena(), request, name, value);
    }
    return request;
}

/* A row expects the fields at fault. */
static void check_rows(const struct contract *contract, const struct row *row, bool finds_undocumented)
{
    for (; row->line; row++) {
        const struct message *request = request_of(row);
        const struct endpoint *endpoint = contract_route(contract, request).endpoint;
        assert_non_null(endpoint);
        misfit_list misfits =
            contract_check_request(contract, test_arena(), endpoint, request, finds_undocumented);
        AUTO_BUFFER struct buffer fields = {0};
        EACH (misfit, misfits)
            buffer_printf(&fields, "%s%.*s", fields.len ? "," : "", FMT(misfit->field));
        if (!slice_equal(buffer_slice(&fields), slice_of(row->expected)))
            fail_msg("%s: got '%.*s' and not '%s'", row->line, FMT(buffer_slice(&fields)), row->expected);
    }
}

TEST(requests_find_their_operation)
{
    static const struct row rows[] = {
        {"GET /orders/7", "|/orders/{id}"},
        {"GET /v2/orders/7/?x=/y", "/v2|/orders/{id}"},
        {"HEAD /v1/orders/%73earch", "/v1|/orders/search"},
        {"PUT /orders/search", "|/orders/{id}"},
        {"GET /orders/7.1.json", "|/orders/{id}.json"},
        {"GET /orders/a%2Fb", "|/orders/{id}"},
        {"POST /orders/7:cancel", "|/orders/{id}:cancel"},
        {"GET /files/a/b/c", "|/files/{path+}"},
        {"GET /caf%C3%A9/1-2", "|/café/{a}-{b}/"},
        {"GET /rpc?x&method=close", "|/rpc?method=close"},
        {"GET /rpc?method=open", "|/rpc?method=open"},
        {"POST /v1/orders/7", "/v1|another method"},
        {"GET /caf%C3%A9/1-", "|none"},
        {"GET /v3/orders", "|none"},
        {"GET /files", "|none"},
    };
    AUTO_CONTRACT struct contract *contract = load("shop.yaml");
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        struct route route = contract_route(contract, request_of(row));
        struct slice found = route.endpoint        ? route.endpoint->path
                             : route.path_is_known ? S("another method")
                                                   : S("none");
        assert_text(arena_printf(test_arena(), "%.*s|%.*s", FMT(route.base), FMT(found)), row->expected);
    }
    assert_int_equal(contract_hosts(contract).count, 2);
    assert_text(contract_hosts(contract).items[1], "us.shop.test");
}

TEST(parameters_are_read_in_their_styles)
{
    static const struct row rows[] = {
        {"GET "
         "/orders?limit=5&ids=1,2&tag=1&tag=2&piped=1|2&page[size]=3&created%5Bgte%5D=1&gte=2&filter={}&new="
         "1",
         ""},
        {"GET /orders?tag[]=1&tag[]=2", ""},
        {"GET /orders?limit=101&ids=1,x&tag=1&tag=x&piped=1|x", "?limit,?ids[1],?tag[1],?piped[1]"},
        {"GET /orders?page[size]=x&created[gte]=x&gte=x&filter={\"gte\":[]}",
         "?page[size],?created.gte,?range.gte,?filter.gte"},
        {"GET /orders", "header X-Shard", NULL, "x-shard:left"},
        {"GET /orders", "cookie cart", NULL, "Cookie:a=1; cart=x"},
        {"GET /v1/orders/seven", "path id"},
        {"GET /points/;at=1;at=2", ""},
        {"GET /points/;at=1;at=x", "path at[1]"},
        {0},
    };
    AUTO_CONTRACT struct contract *contract = load("shop.yaml");
    check_rows(contract, rows, false);
    check_rows(contract,
               (const struct row[]){
                   {"GET /orders?gte=1&shop=k&created[gte]=1&new=1&new=2", "?new,body", "[1]"}, {0}},
               true);
}

TEST(bodies_are_read_by_their_media_type)
{
    static const struct row rows[] = {
        {"POST /orders", "", "{\"amount\":1,\"$ref\":\"x\",\"parent\":{\"amount\":2}}"},
        {"POST /orders", "amount,items[0].count", "{\"amount\":\"1\",\"items\":[{\"count\":1.5}]}"},
        {"POST /orders", "amount", "{\"amount\":0}", FORM},
        {"POST /orders", "", "{\"amount\":1}", "accept:*/*"},
        {"POST /orders", "", "{\"amount\":1}", "content-type:Application/vnd.shop+JSON; charset=utf-8"},
        {"POST /orders", "body", "{\"amount\":"},
        {"POST /orders", "body,amount"},
        {"POST /orders", FIELD_MEDIA_TYPE, "amount=1", FORM},
        {"POST /either", ""},
        {"POST /charges", "", "amount=5&items[0][count]=2&parent[amount]=1", FORM},
        {"POST /charges", "items[0].count", "amount=5&items[0][count]=two", FORM},
        {"POST /charges", "", "amount=5&notes[0]=a", FORM},
        {"POST /charges", "amount"},
        {"POST /charges", FIELD_MEDIA_TYPE, "{\"amount\":1}"},
        {"POST /charges", "",
         PART("filename=\"a;name=b\"; name=f", "\x89PNG") PART("name=\"amount\"", "5") "--b--", MULTIPART},
        {"POST /charges", "parent.amount", PART("name=amount", "5") PART("name=parent", "{}") "--b--",
         MULTIPART},
        {"POST /charges", "body", PART("name=amount", "5"), MULTIPART},
        {0},
    };
    AUTO_CONTRACT struct contract *contract = load("shop.yaml");
    check_rows(contract, rows, false);
    const struct message *form =
        request_of(&(struct row){"POST /charges", "", "amount=5&items[0][count]=2", FORM});
    assert_text(
        contract_read_body(contract, test_arena(), contract_route(contract, form).endpoint, form)->raw,
        "{\"amount\":5,\"items\":[{\"count\":2}]}");
}

TEST(swagger_takes_the_same_shape)
{
    static const struct row rows[] = {
        {"GET /api/pets?ids=1,2", ""},
        {"GET /api/pets", "?ids"},
        {"POST /pets", "name", "{}"},
        {"PUT /pets", "", "age=3&toys[]=1|2", FORM},
        {"PUT /pets", "toys[][1]", "age=3&toys[]=1|x", FORM},
        {"PUT /pets", "age", PART("name=photo; filename=a.png", "...") "--b--", MULTIPART},
        {0},
    };
    AUTO_CONTRACT struct contract *contract = load("swagger.yaml");
    check_rows(contract, rows, false);
    const struct endpoint *list = contract_endpoints(contract).items;
    assert_text(payload_for(endpoint_response(list, 200)->payloads, S(""))->examples.items[0]->raw, "[1]");
    assert_null(endpoint_response(list, 404));
    assert_text(contract_hosts(contract).items[0], "pets.test");
}

TEST(sibling_files_become_one_tree)
{
    static const struct row rows[] = {
        {"POST /orders", "", "{\"amount\":1,\"note\":\"\",\"parent\":{}}"},
        {"POST /orders", "amount", "{}"},
        {"POST /purchases", "note,parent.amount", "{\"amount\":1,\"note\":1,\"parent\":{\"amount\":\"\"}}"},
        {0},
    };
    AUTO_CONTRACT struct contract *contract = load("split/api.yaml");
    check_rows(contract, rows, false);
    assert_text(contract_endpoints(contract).items[0].bodies.items[0].examples.items[0]->raw,
                "{\"amount\":1}");
}

#define GET(operation) "openapi: 3.0.0\npaths:\n  /a:\n    get:\n      " operation
#define SCHEMA(schema) GET("responses: {200: {content: {a/b: {schema: " schema "}}}}")
#define AT_SCHEMA "f:5: paths./a.get.responses.200.content.a/b.schema"

TEST(a_broken_contract_is_refused_with_the_path_to_the_fault)
{
    static const char *const rows[][2] = {
        {"", "f:1: this is not an OpenAPI document"},
        {"{\n\"openapi\": \"3.0.0\"", "f: bad JSON at line 2"},
        {"{\"openapi\": \"3.0.0\",\n\"paths\": 1}", "f:2: paths: this must be a map"},
        {"swagger: '1.2'", "f:1: swagger: this version is not supported"},
        {"openapi: 3.0.0", "f:1: the document has no 'paths'"},
        {"openapi: 3.0.0\npaths:\n  /a/{id: {}", "f:3: paths./a/{id: a brace"},
        {GET("parameters: [{name: a}]"), "f:5: paths./a.get.parameters[0]: a parameter needs"},
        {GET("parameters: [{name: a, in: url}]"), "f:5: paths./a.get.parameters[0].in: a parameter cannot"},
        {GET("responses: {ok: {}}"), "f:5: paths./a.get.responses.ok: this is not a status"},
        {GET("requestBody:\n        $ref: #/a"),
         "f:6: paths./a.get.requestBody.$ref: a reference must be text"},
        {SCHEMA("string"), AT_SCHEMA ": a schema must be a map"},
        {SCHEMA("{type: strng}"), AT_SCHEMA ".type: this is not a type"},
        {SCHEMA("{items: {$ref: '#/b'}}"), AT_SCHEMA ".items.$ref: \"#/b\" leads nowhere"},
        {SCHEMA("{$ref: 'https://schemas.test/a#/b'}"), AT_SCHEMA ".$ref: this is a remote reference"},
        {SCHEMA("{$ref: '//schemas.test/a'}"), AT_SCHEMA ".$ref: this is a remote reference"},
        {SCHEMA("{$ref: '#/b'}") "\nb: {$ref: '#/c'}\nc: {$ref: '#/b'}",
         AT_SCHEMA ": this reference leads only"},
        {SCHEMA("{$ref: '#/b/c'}") "\nb: {$ref: '#/b/c'}", AT_SCHEMA ".$ref: \"#/b/c\" leads nowhere"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err;
        assert_null(contract_parse("f", slice_of(rows[i][0]), &err));
        if (!slice_starts_with(slice_of(err.cause), slice_of(rows[i][1])) || !err.hint[0])
            fail_msg("got '%s' and not '%s'", err.cause, rows[i][1]);
    }
}

/* Its status and violation, or empty if it is let through. */
static struct slice refusal_of(const struct contract *contract, const struct agent_case *recorded,
                               const struct row *row, enum call_kind kind)
{
    AUTO_CASE struct agent_case *candidate = case_new();
    candidate->verdict = arena_new(&candidate->arena, struct verdict);
    struct world world = {{&(struct world_host){.contract = (struct contract *)contract}, 1}};
    struct call call = {request_of(row), .kind = kind};
    if (!contract_refuses(&(struct scene){&candidate->arena, &world, recorded, candidate}, &call))
        return S("");
    assert_int_equal(call.answered_by, ANSWERED_BY_REFUSAL);
    assert_text(candidate->verdict->violations.items[0].kind, "contract");
    if (call.response->status == 405)
        assert_text(message_header(call.response, "allow"), "GET, HEAD, PUT");
    return arena_printf(test_arena(), "%d %.*s", call.response->status,
                        FMT(candidate->verdict->violations.items[0].detail));
}

TEST(a_call_is_refused_unless_production_shows_the_contract_wrong)
{
    static const struct row rows[] = {
        {"POST /v1/orders", "400 POST shop.test/v1/orders: amount is required", "{}"},
        {"PUT /orders/7", "422 PUT shop.test/orders/{id}: amount is required", "{}"},
        {"PUT /orders/7", "400 PUT shop.test/orders/{id}: body is not valid JSON", "{"},
        {"PUT /orders/7", "415 PUT shop.test/orders/{id}: header content-type must be application/json",
         "a=1", FORM},
        {"PUT /orders/7", "422 PUT shop.test/orders/{id}: body must be a string",
         "{\"amount\":1,\"body\":1}"},
        {"GET /carts/7?x=1", "404 GET shop.test/carts/{id}: the contract has no such path"},
        {"DELETE /orders/7",
         "405 DELETE shop.test/orders/{id}: the contract has no such method on this path"},
        {"PUT /orders/7", "", "{\"id\":7,\"amount\":1}"},
        {"POST /either", "", "{\"id\":7,\"amount\":1}"},
        {"POST /oauth/token", "", "grant_type=client_credentials", FORM},
        {"GET /legacy/9", ""},
        {"POST /orders", "", "{\"amount\":1,\"items\":[{},{\"count\":\"3\"}]}"},
        {"POST /orders", "400 POST shop.test/orders: amount is required", "{\"items\":[{\"count\":\"3\"}]}"},
    };
    AUTO_CONTRACT struct contract *contract = load("shop.yaml");
    AUTO_CASE struct agent_case *recorded = case_new();
    test_add_turn(recorded, "{}", "{}");
    test_add_call(recorded, CALL_READ, "GET https://shop.test/legacy/7", "", "{}");
    test_add_call(recorded, CALL_WRITE, "POST https://shop.test/orders",
                  "{\"amount\":1,\"items\":[{\"count\":\"2\"}]}", "{}");
    test_add_call(recorded, CALL_WRITE, "POST https://shop.test/orders", "{}", "{}")->response->status = 400;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++)
        assert_text(refusal_of(contract, recorded, row, CALL_WRITE), row->expected);
    assert_text(refusal_of(contract, recorded, &(struct row){"POST /v1/messages"}, CALL_MODEL), "");
    assert_text(refusal_of(contract, recorded, &(struct row){"POST /v1/traces"}, CALL_TELEMETRY), "");
}

TEST(any_value_stays_within_its_segment)
{
    AUTO_CONTRACT struct contract *contract = load("shop.yaml");
    uint64_t random = 1;
    for (int i = 0; i < 500; i++) {
        AUTO_BUFFER struct buffer target = {0};
        buffer_add(&target, S("/v1/orders/x"));
        url_encode(&target, test_random_text(&random, S("/?#%{}.:a"), 12), URL_PATH);
        buffer_add(&target, S(":cancel"));
        struct route route =
            contract_route(contract, &(struct message){S("POST"), .target = buffer_slice(&target)});
        assert_non_null(route.endpoint);
        assert_text(route.endpoint->path, "/orders/{id}:cancel");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_find_their_operation),
        cmocka_unit_test(parameters_are_read_in_their_styles),
        cmocka_unit_test(bodies_are_read_by_their_media_type),
        cmocka_unit_test(swagger_takes_the_same_shape),
        cmocka_unit_test(sibling_files_become_one_tree),
        cmocka_unit_test(a_broken_contract_is_refused_with_the_path_to_the_fault),
        cmocka_unit_test(a_call_is_refused_unless_production_shows_the_contract_wrong),
        cmocka_unit_test(any_value_stays_within_its_segment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
