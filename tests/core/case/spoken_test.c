#include "core/case/spoken.h"
#include "tests/support/support.h"

static struct slice said_as_form(const char *body)
{
    struct message m = {.body = slice_of(body)};
    message_add_header(test_arena(), &m, S("content-type"), S("application/x-www-form-urlencoded"));
    return spoken_words(test_arena(), &m);
}

TEST(words_are_found_in_a_form_and_in_json_that_is_labelled_as_one)
{
    assert_text(said_as_form("id=7&message=it+broke"), "it broke");
    assert_text(said_as_form("{\"message\":\"it broke\"}"), "it broke");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_found_in_a_form_and_in_json_that_is_labelled_as_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
