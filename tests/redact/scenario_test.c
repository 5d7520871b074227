/* A scenario as a run stores it, and the patterns in it. */
#include "tests/redact/redacting.h"

static struct slice stored(const char *scenario)
{
    AUTO_CASE struct agent_case *c = case_new();
    c->scenario = slice_of(scenario);
    c->verdict = arena_new(&c->arena, struct verdict);
    struct redactor *redactor = redactor_new(&(struct key){0});
    redact_stored_case(redactor, c);
    redactor_free(redactor);
    return arena_copy(test_arena(), c->scenario);
}

static struct slice without_backslashes(struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    while (text.len)
        buffer_add(&out, slice_cut(&text, '\\'));
    return buffer_move(&out, test_arena());
}

TEST(absent_and_present_name_nobody)
{
    struct slice json = stored("{\"a\":{\"last_name\":\"absent\",\"first_name\":\"present\"},"
                               "\"b\":{\"last_name\":\"Zqorvan\"},\"c\":\"Zqorvan is absent\"}");
    assert_text(field(json, "a.last_name"), "absent");
    assert_text(field(json, "a.first_name"), "present");
    assert_gone(json, "Zqorvan");
    assert_true(slice_ends_with(field(json, "c"), S(" is absent")));
}

TEST(an_escaped_address_gets_the_surrogate_of_the_plain_one)
{
    struct slice json =
        stored("{\"to\":\"ana.zqorvan@mailbox.test\",\"matches\":\"ana\\\\.zqorvan@mailbox\\\\.test\"}");
    assert_gone(json, "zqorvan|mailbox");
    assert_true(slice_contains(field(json, "matches"), S("\\.")));
    assert_true(slice_equal(without_backslashes(field(json, "matches")), field(json, "to")));
}

TEST(patterns_that_describe_values_stay)
{
    const char *json =
        "{\"matches\":[\"\\\\w@mailbox\\\\.test\",\"^\\\\S+@\\\\S+\\\\.\\\\w+$\",\"40\\\\.00\"]}";
    assert_text(stored(json), json);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_and_present_name_nobody),
        cmocka_unit_test(an_escaped_address_gets_the_surrogate_of_the_plain_one),
        cmocka_unit_test(patterns_that_describe_values_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
