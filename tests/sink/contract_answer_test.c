#include "sink/contract/contract.h"
#include "sink/contracted.h"
#include "tests/support/support.h"

#include <sys/mman.h>

static struct world_host any_host;
static struct world world = {.hosts = {.items = &any_host, .count = 1}};
static struct scene scene = {.world = &world};

static int load(void **state UNUSED)
{
    struct error err = {0};
    scene.arena = test_arena();
    struct slice text = test_file("sink/answers.yaml");
    AUTO_CLOSE int fd = memfd_create("contract", MFD_CLOEXEC);
    assert_int_equal(write(fd, text.ptr, text.len), text.len);
    any_host.contract = contract_load(arena_printf(test_arena(), "/proc/self/fd/%d", fd).ptr, &err);
    if (!any_host.contract)
        print_error("%s\n", err.cause);
    return !any_host.contract;
}

static int unload(void **state UNUSED)
{
    contract_free(any_host.contract);
    return 0;
}

static struct message *request(const char *method, const char *target, const char *body)
{
    return test_request(test_arena(),
                        arena_printf(test_arena(), "%s https://shop.test%s", method, target).ptr, body);
}

static struct message *answer(const char *method, const char *target, const char *body)
{
    return contract_answer(&scene, request(method, target, body));
}

static struct slice field(const struct message *m, const char *path)
{
    assert_non_null(m);
    const struct json *value = json_path(json_parse(test_arena(), m->body, NULL), path);
    return value ? value->raw : S("absent");
}

TEST(gives_the_status_of_success)
{
    assert_int_equal(answer("POST", "/orders", "{}")->status, 201);
    const struct message *deleted = answer("DELETE", "/orders/7", "");
    assert_int_equal(deleted->status, 204);
    assert_int_equal(deleted->body.len, 0);
    assert_null(message_header(deleted, "content-type").ptr);
    assert_text(message_header(deleted, "x-understudy"), "contract");
    const struct message *moved = answer("GET", "/moved", "");
    assert_int_equal(moved->status, 302);
    assert_text(message_header(moved, "location"), "https://example.test/redirected");
}

TEST(gives_nothing_rather_than_a_misfit)
{
    assert_null(answer("GET", "/impossible", ""));
    assert_null(answer("GET", "/undocumented", ""));
}

TEST(sends_required_headers_on_one_line)
{
    const struct message *created = answer("POST", "/orders", "{}");
    assert_text(message_header(created, "x-left"), "5");
    assert_text(message_header(created, "x-note"), "one");
    assert_null(message_header(created, "x-optional").ptr);
}

TEST(equal_requests_get_equal_answers)
{
    struct slice first = answer("POST", "/orders", "{\"amount\":1}")->body;
    assert_slice(answer("POST", "/orders", "{\"amount\":1}")->body, first);
    assert_false(slice_equal(field(answer("POST", "/orders", "{\"amount\":2}"), "id"),
                             field(answer("POST", "/orders", "{\"amount\":1}"), "id")));
    world.seed++;
    assert_false(slice_equal(answer("POST", "/orders", "{\"amount\":1}")->body, first));
}

TEST(echoes_what_fits)
{
    const struct message *created = answer("POST", "/orders",
                                           "{\"amount\":\"40\",\"state\":\"lost\",\"extra\":1,\"pin\":\"1\","
                                           "\"box\":{\"size\":3,\"pin\":\"1\"}}");
    assert_text(field(created, "amount"), "40");
    assert_text(field(created, "state"), "\"open\"");
    assert_text(field(created, "box"), "{\"size\":3}");
    assert_text(field(created, "extra"), "absent");
    assert_text(field(created, "pin"), "absent");
    assert_text(field(answer("GET", "/orders/77", ""), "data.id"), "77");
    assert_false(slice_contains(answer("GET", "/orders/seventy", "")->body, S("seventy")));
}

TEST(takes_the_first_example_that_fits_as_the_last_page)
{
    assert_text(answer("GET", "/orders", "")->body, "{\"total\":2,\"has_more\":false,\"next_cursor\":null}");
}

TEST(chooses_the_media_type_by_accept)
{
    static const char *const cases[][2] = {
        {"text/csv", "text/csv"},
        {"application/json;q=0.5, TEXT/*", "text/csv"},
        {"text/csv;q=0.1, */*", "application/json"},
        {"image/png", "application/json"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct message *asked = request("GET", "/orders", "");
        message_add_header(test_arena(), asked, S("accept"), slice_of(cases[i][0]));
        const struct message *given = contract_answer(&scene, asked);
        assert_text(message_header(given, "content-type"), cases[i][1]);
        assert_int_equal(slice_equal(given->body, S("id,amount\n")), cases[i][1][0] == 't');
    }
}

static struct message *error(const char *target, int status)
{
    struct objection objection = {status, "too_low", S("is too low"), S("amount")};
    return contract_error(&scene, request("POST", target, "{}"), objection);
}

TEST(words_an_objection_in_the_contracts_shape)
{
    assert_text(error("/orders", 400)->body,
                "{\"error\":{\"type\":\"invalid_request_error\",\"message\":"
                "\"amount: is too low\",\"code\":\"too_low\",\"param\":\"amount\"}}");
    assert_text(field(error("/orders", 422), "errors"), "[{\"code\":\"invalid\",\"field\":\"amount\"}]");
    const struct message *problem = error("/orders", 409);
    assert_text(message_header(problem, "content-type"), "application/problem+json");
    assert_text(field(problem, "status"), "409");
    assert_text(field(problem, "type"), "\"about:blank\"");
    assert_text(error("/orders", 412)->body, "{\"why\":\"amount: is too low\"}");
    assert_null(error("/orders", 410));
}

TEST(an_undocumented_error_takes_the_usual_shape)
{
    assert_text(field(error("/undocumented", 422), "errors.0.field"), "\"amount\"");
    assert_int_equal(error("/orders", 429)->status, 429);
    assert_text(field(error("/orders", 429), "error.param"), "\"amount\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_status_of_success),
        cmocka_unit_test(gives_nothing_rather_than_a_misfit),
        cmocka_unit_test(sends_required_headers_on_one_line),
        cmocka_unit_test(equal_requests_get_equal_answers),
        cmocka_unit_test(echoes_what_fits),
        cmocka_unit_test(takes_the_first_example_that_fits_as_the_last_page),
        cmocka_unit_test(chooses_the_media_type_by_accept),
        cmocka_unit_test(words_an_objection_in_the_contracts_shape),
        cmocka_unit_test(an_undocumented_error_takes_the_usual_shape),
    };
    return cmocka_run_group_tests(tests, load, unload);
}
