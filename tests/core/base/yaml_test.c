#include "core/base/yaml.h"
#include "tests/support/support.h"

TEST(a_document_reads_alike_however_it_was_saved)
{
    static const struct slice texts[] = {
        S_INIT("a:\nb: [no, '~']\n"),
        S_INIT("\xef\xbb\xbf"
               "a: # note\r\nb: [no, '~']\r\n---\r\n"),
        S_INIT("\xff\xfe"
               "a\0:\0\n\0b\0:\0 \0[\0n\0o\0,\0 \0'\0~\0'\0]\0"),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct error err;
        const struct yaml *root = yaml_parse(test_arena(), "f", texts[i], &err);
        assert_non_null(root);
        assert_int_equal(root->first->type, YAML_NULL);
        const struct yaml *list = root->first->next;
        assert_text(list->key->text, "b");
        assert_text(list->first->text, "no");
        assert_int_equal(list->first->next->type, YAML_TEXT);
        assert_int_equal(list->first->next->line, 2);
        assert_int_equal(list->first->next->column, 9);
    }
}

TEST(traps_are_refused_with_their_place)
{
    const char *const rows[][2] = {
        {"a: 1\nb: 2\na: 3", "f:3:1: 'a' is already given on line 1"},
        {"a: &x [*x]", "f:1:8: aliases"},
        {"a: !env HOME", "f:1:4: tags"},
        {"a: 1\n---\nb: 2", "f:3:1: a second document"},
        {"a:\n\tb: 1", "f:2:1: "},
        {"a: 1\nb: caf\xe9s\n", "f:2:"},
        {"a: \"\\0\"", "f:1:4: this value holds a NUL"},
        {"[a]: 1", "f:1:1: a key must be text"},
        {memset(arena_alloc(test_arena(), 100001), '[', 100000), "f:1:33: this is nested too deeply"},
        {arena_printf(test_arena(), "%*s", YAML_MAX_BYTES + 1, "").ptr, "f:1:1: the file is larger"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err;
        assert_null(yaml_parse(test_arena(), "f", slice_of(rows[i][0]), &err));
        assert_text(slice_head(slice_of(err.cause), strlen(rows[i][1])), rows[i][1]);
    }
}

TEST(only_plain_scalars_get_a_type_in_json)
{
    struct error err;
    AUTO_BUFFER struct buffer json = {0};
    yaml_write_json(&json,
                    yaml_parse(test_arena(), "f",
                               S("a: [1.50, '2', -3e2, 007, no, True, ~, 'null', 1.2.3]\n4: {}"), &err));
    assert_text(buffer_slice(&json),
                "{\"a\":[1.50,\"2\",-3e2,\"007\",\"no\",true,null,\"null\",\"1.2.3\"],\"4\":{}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_document_reads_alike_however_it_was_saved),
        cmocka_unit_test(traps_are_refused_with_their_place),
        cmocka_unit_test(only_plain_scalars_get_a_type_in_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
