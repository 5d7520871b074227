#include "core/base/map.h"
#include "tests/support/support.h"

TEST(an_empty_map_holds_nothing)
{
    AUTO_MAP struct map map = {0};
    size_t cursor = 0;
    assert_null(map_get(&map, S("a")));
    assert_null(map_remove(&map, S("a")));
    assert_null(map_next(&map, &cursor));
}

TEST(keys_are_any_bytes)
{
    AUTO_MAP struct map map = {0};
    struct slice keys[] = {S(""), S("\0"), S("\0\0"), S("a"), S("A")};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        map_put(&map, keys[i], &keys[i]);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        assert_ptr_equal(map_get(&map, keys[i]), &keys[i]);
    assert_ptr_equal(map_get(&map, (struct slice){0}), &keys[0]);
}

TEST(putting_again_lets_go_of_the_old_key)
{
    AUTO_MAP struct map map = {0};
    char old[] = "id", new[] = "id";
    map_put(&map, slice_of(old), old);
    map_put(&map, slice_of(new), new);
    old[0] = '?';
    assert_ptr_equal(map_get(&map, S("id")), new);
    assert_int_equal(map.count, 1);
}

/* Few keys make clusters wrap around the end of the table; many make it grow. */
static void compare_with_an_array(size_t key_count, uint64_t seed)
{
    AUTO_MAP struct map map = {0};
    struct slice *keys = arena_array(test_arena(), struct slice, key_count);
    void **model = arena_array(test_arena(), void *, key_count);
    for (size_t i = 0; i < key_count; i++)
        keys[i] = arena_printf(test_arena(), "%zu/%zu", (size_t)seed, i);
    for (size_t step = 0; step < 50 * key_count; step++) {
        size_t i = test_random(&seed, key_count);
        assert_ptr_equal(map_get(&map, keys[i]), model[i]);
        if (test_random(&seed, 3)) {
            model[i] = &model[i];
            map_put(&map, keys[i], model[i]);
        } else {
            assert_ptr_equal(map_remove(&map, keys[i]), model[i]);
            model[i] = NULL;
        }
    }
    size_t cursor = 0, walked = 0;
    for (const struct map_entry *entry; (entry = map_next(&map, &cursor)); walked++) {
        assert_non_null(*(void **)entry->value);
        *(void **)entry->value = NULL;
    }
    assert_int_equal(walked, map.count);
    for (size_t i = 0; i < key_count; i++)
        assert_null(model[i]);
}

TEST(it_agrees_with_an_array_under_random_changes)
{
    for (uint64_t seed = 1; seed <= 200; seed++)
        compare_with_an_array(8, seed);
    compare_with_an_array(2000, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_map_holds_nothing),
        cmocka_unit_test(keys_are_any_bytes),
        cmocka_unit_test(putting_again_lets_go_of_the_old_key),
        cmocka_unit_test(it_agrees_with_an_array_under_random_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
