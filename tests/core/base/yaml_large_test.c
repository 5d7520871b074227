#include "core/base/json.h"
#include "core/base/yaml_large.h"
#include "tests/support/support.h"

static struct slice converted(struct slice text)
{
    struct converted_yaml result;
    struct error err;
    if (yaml_to_json(test_arena(), "f", text, &result, &err))
        return result.json;
    assert_true(err.hint[0]);
    return arena_copy(test_arena(), slice_of(err.cause));
}

TEST(yaml_becomes_json_or_an_error_with_its_place)
{
    static const char *const rows[][2] = {
        {"", "null"},
        {"\xEF\xBB\xBF---\r\n200: {v: 3.0.1, n: 1.0, on: no}\r\n",
         "{\"200\":{\"v\":\"3.0.1\",\"n\":1.0,\"on\":\"no\"}}"},
        {"[!!str 1, '2', ~, True, \"a\\0\"]", "[\"1\",\"2\",null,true,\"a\\u0000\"]"},
        {"a: &x [1, &y 2]\nb: *x\n*y : c", "{\"a\":[1,2],\"b\":[1,2],\"2\":\"c\"}"},
        {"- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {x: 3, <<: [*a, *b]}\n- {<<: *b, z: 4, '<<': 5}",
         "[{\"x\":1,\"y\":1},{\"y\":2,\"z\":2},{\"x\":3,\"y\":1,\"z\":2},{\"z\":4,\"<<\":5,\"y\":2}]"},
        {"a: &x\n  b: *x", "f:2:6: no anchor of this name ends before this alias"},
        {"{<<: 1}", "f:1:7: the << in the map that ends here names no map"},
        {"{[a]: 1}", "f:1:4: a key must be text"},
        {"a: 1\n---\nb: 2", "f:3:1: a second document starts here"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_text(converted(slice_of(rows[i][0])), rows[i][1]);
}

TEST(expansion_and_depth_are_capped)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, S("a0: &a0 laugh\n"));
    for (int i = 1; i < 60; i++)
        buffer_printf(&text, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_true(slice_ends_with(converted(buffer_slice(&text)), S("aliases expand to more than 64 MiB")));
    text.len = 0;
    for (int i = 0; i <= JSON_MAX_DEPTH; i++)
        buffer_add(&text, S("- "));
    assert_true(slice_ends_with(converted(buffer_slice(&text)), S("nested more than 256 deep")));
}

TEST(a_value_knows_its_line)
{
    struct converted_yaml result;
    struct error err;
    assert_true(
        yaml_to_json(test_arena(), "f", S("# one\na: &a {x: 1}\nb:\n  <<: *a\n\n  y: 2\n"), &result, &err));
    assert_int_equal(yaml_line_of(&result, slice_find(result.json, S("1"))), 2);
    assert_int_equal(yaml_line_of(&result, slice_find(result.json, S("2"))), 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(yaml_becomes_json_or_an_error_with_its_place),
        cmocka_unit_test(expansion_and_depth_are_capped),
        cmocka_unit_test(a_value_knows_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
