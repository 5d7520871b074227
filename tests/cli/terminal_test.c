#include "tests/support/support.h"

#include "cli/terminal.h"

static struct slice visible(struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    make_visible(&out, text);
    return buffer_move(&out, test_arena());
}

TEST(what_could_steer_a_terminal_is_spelled_out)
{
    assert_text(visible(S("a\033[2J\0\r\n\177")), "a\\x1b[2J\\x00\\r\\n\\x7f");
    assert_text(visible(S("\xc2\x9b \x9b \xe2\x80\xa8 \xf3\xa0\x81\x81")),
                "\\u009b \\x9b \\u2028 \\U000e0041");
    assert_text(visible(S("größe 東 🙂")), "größe 東 🙂");
}

TEST(columns_count_wide_characters_and_escapes)
{
    assert_int_equal(visible_width(S("é東\n")), 5);
    assert_text(visible_head(S("é東x"), 2), "é");
}

TEST(a_loss_is_printed_with_its_name_and_fix)
{
    const struct counter rows[] = {{"cases", "cases", NULL, 1234567},
                                   {"idle", "unseen", "no matter", 0},
                                   {"gap", "bytes lost", "add room", 5}};
    char text[256] = "";
    FILE *to = fmemopen(text, sizeof(text), "w");
    assert_false(print_losses(to, (struct counters){rows, 2}));
    assert_true(print_counters(to, (struct counters){rows, 3}));
    fclose(to);
    assert_string_equal(text,
                        "  1,234,567 cases\n          5 bytes lost (gap)\n            hint: add room\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_could_steer_a_terminal_is_spelled_out),
        cmocka_unit_test(columns_count_wide_characters_and_escapes),
        cmocka_unit_test(a_loss_is_printed_with_its_name_and_fix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
