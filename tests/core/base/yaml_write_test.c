#include "core/base/yaml_write.h"

#include "core/base/yaml.h"
#include "tests/support/support.h"

static struct slice written(struct slice json)
{
    AUTO_BUFFER struct buffer out = {0};
    yaml_write_member(&out, S("v"), json_parse(test_arena(), json, NULL));
    return buffer_move(&out, test_arena());
}

static struct slice read_back(struct slice yaml)
{
    struct error err;
    const struct yaml *root = yaml_parse(test_arena(), "written", yaml, &err);
    if (!root)
        fail_msg("%s in:\n%.*s", err.cause, FMT(yaml));
    assert_null(root->first->next);
    AUTO_BUFFER struct buffer json = {0};
    yaml_write_json(&json, root->first);
    return buffer_move(&json, test_arena());
}

static void add_random_text(struct buffer *out, uint64_t *seed)
{
    static const char *const pieces[] = {"a", "null",     "True",   "no",     "~",      "1",  "0.5",  "e3",
                                         "-", " ",        ": ",     " #",     "\n",     "\r", "\t",   "\"",
                                         "'", "\\",       ",",      "[",      "}",      "&",  "*",    "!",
                                         "|", "%",        "@",      "?",      "---",    "/",  "\x7f", "\x1b",
                                         "é", "\xc2\x85", "\u2028", "\ufeff", "\uffff", "😀"};
    for (size_t n = test_random(seed, 4); n > 0; n--)
        buffer_add(out, slice_of(pieces[test_random(seed, COUNT_OF(pieces))]));
    for (size_t n = test_random(seed, 40) ? 0 : 300; n > 0; n--)
        buffer_add(out, S("long"));
}

static void add_random_json(struct buffer *out, uint64_t *seed, size_t depth)
{
    static const char *const scalars[] = {"null", "true", "false", "0", "-1.50", "1e400"};
    AUTO_BUFFER struct buffer text = {0};
    size_t kind = test_random(seed, depth < 4 ? 5 : 3);
    if (kind == 0) {
        buffer_add(out, slice_of(scalars[test_random(seed, COUNT_OF(scalars))]));
    } else if (kind < 3) {
        add_random_text(&text, seed);
        json_write_string(out, buffer_slice(&text));
    } else {
        buffer_add_byte(out, kind == 3 ? '[' : '{');
        for (size_t n = test_random(seed, 4); n > 0; n--) {
            json_write_comma(out);
            if (kind == 4) {
                add_random_text(&text, seed);
                json_write_string(out, buffer_slice(&text));
                buffer_add_byte(out, ':');
                buffer_add_byte(&text, 'k'); /* so that no key comes twice */
            }
            add_random_json(out, seed, depth + 1);
        }
        buffer_add_byte(out, kind == 3 ? ']' : '}');
    }
}

TEST(any_value_comes_back_with_its_type)
{
    uint64_t seed = 7;
    for (int i = 0; i < 2000; i++) {
        AUTO_BUFFER struct buffer json = {0};
        add_random_json(&json, &seed, 0);
        assert_slice(read_back(written(buffer_slice(&json))), buffer_slice(&json));
    }
}

TEST(no_bytes_escape_a_comment_or_a_text)
{
    uint64_t seed = 8;
    for (int i = 0; i < 2000; i++) {
        AUTO_BUFFER struct buffer yaml = {0};
        struct slice text =
            test_random_text(&seed, i % 2 ? TEST_ANY_BYTE : S("\n\ra: \xc2\x85\xe2\x80\xa8"), 12);
        yaml_write_comment(&yaml, text);
        buffer_add(&yaml, S("v: "));
        yaml_write_text(&yaml, text);
        assert_true(slice_starts_with(read_back(buffer_slice(&yaml)), S("\"")));
    }
}

TEST(short_values_share_a_line_and_listed_maps_do_not)
{
    assert_text(written(S("{\"actions\":[{\"tool\":\"POST a.test/b\",\"with\":{\"n\":\"7\",\"to\":\"NO\"}}],"
                          "\"forbid\":[\"a\",\"b\"],\"x\":1,\"x\":2}")),
                "v:\n"
                "  actions:\n"
                "    - {tool: POST a.test/b, with: {\"n\": \"7\", to: \"NO\"}}\n"
                "  forbid: [a, b]\n"
                "  x: 2\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_value_comes_back_with_its_type),
        cmocka_unit_test(no_bytes_escape_a_comment_or_a_text),
        cmocka_unit_test(short_values_share_a_line_and_listed_maps_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
