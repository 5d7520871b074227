#include "core/base/buffer.h"
#include "tests/support/support.h"

TEST(printf_fits_at_every_length)
{
    for (int width = 1; width < 1100; width++) {
        AUTO_BUFFER struct buffer b = {0};
        buffer_add(&b, S("<"));
        buffer_printf(&b, "%*d", width, 7);
        buffer_add_byte(&b, '>');
        assert_slice(buffer_slice(&b), arena_printf(test_arena(), "<%*d>", width, 7));
    }
}

TEST(it_works_as_a_queue)
{
    AUTO_BUFFER struct buffer b = {0};
    uint64_t seed = 1;
    struct slice stream = test_random_text(&seed, S("abcdefgh\0"), 200000);
    for (size_t front = 0, back = 0; back < stream.len;) {
        struct slice piece = slice_head(slice_from(stream, back), test_random(&seed, 700));
        buffer_add(&b, piece);
        back += piece.len;
        size_t dropped = test_random(&seed, b.len + 1);
        buffer_drop_front(&b, dropped);
        front += dropped;
        assert_slice(buffer_slice(&b), slice_between(stream, front, back));
    }
}

TEST(moved_content_outlives_the_buffer_whatever_its_size)
{
    const size_t sizes[] = {0, 1, 65536, 65537, 300000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        AUTO_ARENA struct arena arena = {0};
        struct buffer b = {0};
        memset(buffer_reserve(&b, sizes[i]), 'x', sizes[i]);
        b.len = sizes[i];
        struct slice moved = buffer_move(&b, &arena);
        buffer_add(&b, S("next"));
        assert_text(buffer_slice(&b), "next");
        buffer_free(&b);
        assert_int_equal(moved.len, sizes[i]);
        assert_int_equal(strspn(moved.ptr, "x"), sizes[i]);
        assert_int_equal(moved.ptr[moved.len], '\0');
        assert_true(arena.held_bytes > sizes[i]);
    }
}

TEST(numbers_are_written_as_printf_would)
{
    static const int64_t numbers[] = {0, 9, 10, -1, INT64_MAX, INT64_MIN};
    AUTO_BUFFER struct buffer ours = {0}, theirs = {0};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        buffer_add_number(&ours, numbers[i]);
        buffer_printf(&theirs, "%lld", (long long)numbers[i]);
    }
    assert_slice(buffer_slice(&ours), buffer_slice(&theirs));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printf_fits_at_every_length),
        cmocka_unit_test(it_works_as_a_queue),
        cmocka_unit_test(moved_content_outlives_the_buffer_whatever_its_size),
        cmocka_unit_test(numbers_are_written_as_printf_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
