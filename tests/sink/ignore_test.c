#include "sink/ignore/ignore.h"
#include "tests/support/support.h"

TEST(a_path_covers_its_field_and_what_is_within)
{
    static const struct {
        const char *path, *field;
        bool covers;
    } rows[] = {
        {"meta.pod", "meta.pod", true},
        {"$.meta", "meta.pod", true},
        {"meta.pod", "meta[pod]", true},
        {"meta.pod", "meta", false},
        {"meta.pod", "meta.pods", false},
        {"pod", "meta.pod", false},
        {"Pod", "pod", false},
        {"items[*].etag", "items[12].etag", true},
        {"items[1].etag", "items[12].etag", false},
        {"*.etag", "a.b.etag", false},
        {"**.etag", "etag", true},
        {"**.a.b", "a.a.x[0].a.b", true},
        {"**.a.b", "a.x.b", false},
        {"t.*_ms", "t.a_ms_b_ms", true},
        {"t.*_ms", "t.a_msb", false},
        {"?via", "?via", true},
        {"?via", "via", false},
        {"**.via", "?via", false},
        {"Header X-Pod", "header x-pod", true},
        {"x-pod", "header x-pod", false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (field_path_covers(slice_of(rows[i].path), slice_of(rows[i].field)) != rows[i].covers)
            fail_msg("%s against %s", rows[i].path, rows[i].field);
}

TEST(no_accepted_path_covers_a_field_that_it_does_not_name)
{
    uint64_t seed = 7;
    size_t accepted = 0;
    for (int i = 0; i < 5000; i++) {
        struct slice path = test_random_text(&seed, S("a**.[]?$ "), 8);
        struct error err;
        if (!field_path_check(path, &err))
            continue;
        accepted++;
        assert_false(field_path_covers(path, S("x.y[0].z")) || field_path_covers(path, S("?x")));
    }
    assert_true(accepted > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_covers_its_field_and_what_is_within),
        cmocka_unit_test(no_accepted_path_covers_a_field_that_it_does_not_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
