#include "core/base/arena.h"
#include "tests/support/support.h"

#include <stdalign.h>

TEST(allocations_are_zeroed_aligned_and_apart)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice blocks[500];
    uint64_t seed = 1;
    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        size_t size = test_random(&seed, i % 10 ? 200 : 40000);
        char *bytes = arena_alloc(&arena, size);
        assert_int_equal((uintptr_t)bytes % alignof(max_align_t), 0);
        for (size_t at = 0; at < size; at++)
            assert_int_equal(bytes[at], 0);
        blocks[i] = slice_at(memset(bytes, (int)(i % 127), size), size);
        total += size;
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        for (size_t at = 0; at < blocks[i].len; at++)
            assert_int_equal(blocks[i].ptr[at], i % 127);
    assert_in_range(arena.held_bytes, total, 2 * total);
}

TEST(copies_are_also_c_strings)
{
    AUTO_ARENA struct arena arena = {0};
    assert_string_equal(arena_copy(&arena, slice_head(S("refund"), 3)).ptr, "ref");
    assert_string_equal(arena_copy(&arena, (struct slice){0}).ptr, "");
    struct slice text = arena_printf(&arena, "%s-%d", "A", 17);
    assert_text(text, "A-17");
    assert_string_equal(text.ptr, "A-17");
}

TEST(absorbing_moves_memory_without_copying)
{
    AUTO_ARENA struct arena into = {0};
    struct arena from = {0};
    struct slice own = arena_copy(&into, S("own")), moved = arena_copy(&from, S("moved"));
    arena_adopt(&from, must_alloc(5000), 5000);
    size_t total = into.held_bytes + from.held_bytes;
    assert_true(from.held_bytes > 5000);
    arena_absorb(&into, &from);
    assert_int_equal(from.held_bytes, 0);
    arena_free(&from);
    assert_int_equal(into.held_bytes, total);
    assert_text(own, "own");
    assert_text(moved, "moved");
}

TEST(holding_bodies_wastes_little)
{
    enum { BODY_BYTES = 9000, BODIES = 20 };
    AUTO_FREE char *body = must_alloc(BODY_BYTES);
    AUTO_ARENA struct arena turn = {0};
    arena_alloc(&turn, 1000);
    for (int i = 0; i < BODIES; i++) {
        struct arena message = {0};
        arena_copy(&message, slice_at(body, BODY_BYTES));
        arena_absorb(&turn, &message);
    }
    arena_alloc(&turn, 1000);
    assert_in_range(turn.held_bytes, BODIES * BODY_BYTES, BODIES * BODY_BYTES + 4096);
}

TEST(a_freed_arena_is_empty_and_usable)
{
    AUTO_ARENA struct arena arena = {0};
    arena_alloc(&arena, 10);
    arena_free(&arena);
    assert_int_equal(arena.held_bytes, 0);
    assert_text(arena_copy(&arena, S("again")), "again");
}

TEST(a_list_keeps_its_items_as_it_grows)
{
    AUTO_ARENA struct arena arena = {0};
    LIST(int) numbers = {0};
    for (int i = 0; i < 10000; i++)
        *list_push(&arena, &numbers) = i;
    int expected = 0;
    EACH (number, numbers)
        assert_int_equal(*number, expected++);
    assert_int_equal(expected, 10000);

    numbers.count = 5;
    assert_int_equal(*list_push(&arena, &numbers), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(allocations_are_zeroed_aligned_and_apart),
        cmocka_unit_test(copies_are_also_c_strings),
        cmocka_unit_test(absorbing_moves_memory_without_copying),
        cmocka_unit_test(holding_bodies_wastes_little),
        cmocka_unit_test(a_freed_arena_is_empty_and_usable),
        cmocka_unit_test(a_list_keeps_its_items_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
