#include "core/base/error.h"
#include "tests/support/support.h"

#include <errno.h>

TEST(callers_add_context_and_keep_the_hint)
{
    struct error err;
    errno = ENOENT;
    assert_false(fail_errno(&err, "cannot open %s", "a.pcap"));
    assert_int_equal(errno, ENOENT);
    assert_false(fail_hint(&err, "check the %s", "path"));
    assert_false(fail_while(&err, "reading input %d", 2));
    assert_string_equal(err.cause, "reading input 2: cannot open a.pcap: No such file or directory");
    assert_string_equal(err.hint, "check the path");
    assert_false(err.machine);
}

TEST(a_full_disk_is_put_down_to_the_machine)
{
    struct error err;
    errno = ENOSPC;
    error_set_errno(&err, "cannot write");
    error_prefix(&err, "saving");
    assert_true(err.machine);
}

TEST(a_new_cause_replaces_all_of_the_old_error)
{
    struct error err = {.machine = true, .cause = "old", .hint = "old"};
    assert_false(fail(&err, "new"));
    assert_string_equal(err.cause, "new");
    assert_string_equal(err.hint, "");
    assert_false(err.machine);
}

TEST(a_long_cause_is_cut_short)
{
    struct error err;
    struct slice long_text = arena_printf(test_arena(), "%5000d", 1);
    error_set(&err, "%s", long_text.ptr);
    error_prefix(&err, "outer");
    assert_in_range(strlen(err.cause), 2000, sizeof(err.cause) - 1);
    assert_true(slice_starts_with(slice_of(err.cause), S("outer: ")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callers_add_context_and_keep_the_hint),
        cmocka_unit_test(a_full_disk_is_put_down_to_the_machine),
        cmocka_unit_test(a_new_cause_replaces_all_of_the_old_error),
        cmocka_unit_test(a_long_cause_is_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
