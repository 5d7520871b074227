#include "sink/approvals/wording.h"
#include "tests/support/support.h"

TEST(only_a_plain_yes_grants)
{
    const char *const doubtful[] = {"{}", "{\"options\":[\"approved\"]}", "{\"note\":\"approved\"}",
                                    "{\"status\":\"accepted\",\"approved\":false}",
                                    "{\"status\":\"not approved\"}"};
    for (size_t i = 0; i < COUNT_OF(doubtful); i++)
        assert_int_equal(approval_stated(json_parse(test_arena(), slice_of(doubtful[i]), NULL)),
                         APPROVAL_UNANSWERED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_plain_yes_grants),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
