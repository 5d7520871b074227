#include "tests/support/support.h"

#include "core/store/compressor.h"
#include "core/store/repeats.h"

static void add_noise(struct buffer *text, uint64_t *seed, size_t len, size_t letters)
{
    while (len--)
        buffer_add_byte(text, (char)('a' + test_random(seed, letters)));
}

/* New text and copies of old, of lengths on either side of a word, a stride and zstd's block. */
static void add_record(struct buffer *text, uint64_t *seed)
{
    size_t letters = (size_t)1 << test_random(seed, 9);
    for (size_t pieces = 1 + test_random(seed, 40); pieces--;) {
        add_noise(text, seed, test_random(seed, (size_t)1 << test_random(seed, 9)), letters);
        size_t len = text->len ? test_random(seed, (size_t)1 << test_random(seed, 19)) : 0;
        size_t from = test_random(seed, text->len + !text->len);
        while (len--)
            buffer_add_byte(text, text->ptr[from++]);
    }
}

/* Returns the size of the frame. */
static size_t assert_round_trip(struct compressor *c, struct slice text)
{
    AUTO_BUFFER struct buffer frame = {0};
    AUTO_FREE char *back = must_alloc(text.len + 1);
    compress_frame(c, &frame, text);
    assert_int_equal(ZSTD_getFrameContentSize(frame.ptr, frame.len), text.len);
    assert_int_equal(ZSTD_decompress(back, text.len, frame.ptr, frame.len), text.len);
    assert_true(slice_equal(slice_at(back, text.len), text));
    return frame.len;
}

TEST(any_text_comes_back_whatever_was_compressed_before)
{
    struct compressor *used = compressor_new();
    for (uint64_t round = 1; round <= 60; round++) {
        uint64_t seed = round;
        struct compressor *fresh = compressor_new();
        AUTO_BUFFER struct buffer text = {0};
        for (size_t records = 1 + test_random(&seed, 4); records--;) {
            add_record(&text, &seed);
            compressor_follow(used, buffer_slice(&text));
            compressor_follow(fresh, buffer_slice(&text));
        }
        assert_int_equal(assert_round_trip(used, buffer_slice(&text)),
                         assert_round_trip(fresh, buffer_slice(&text)));
        assert_round_trip(used, buffer_slice(&text)); /* as after a failed write */
        compressor_free(fresh);
    }
    compressor_free(used);
}

TEST(a_history_that_is_sent_again_and_again_costs_little_more_than_once)
{
    uint64_t seed = 1;
    AUTO_BUFFER struct buffer history = {0}, text = {0};
    for (int turn = 0; turn < 200; turn++) {
        add_noise(&history, &seed, 100, 256);
        buffer_add(&text, buffer_slice(&history));
    }
    struct repeats r = {0};
    assert_true(repeats_search(&r, buffer_slice(&text)));
    assert_in_range(r.found.count, 199, 210);
    repeats_free(&r);
    struct compressor *c = compressor_new();
    assert_in_range(assert_round_trip(c, buffer_slice(&text)), history.len, history.len * 11 / 10);
    compressor_free(c);
}

TEST(text_that_is_mostly_new_is_left_to_zstd)
{
    uint64_t seed = 1;
    AUTO_BUFFER struct buffer text = {0};
    add_noise(&text, &seed, 1024 * 1024, 4);
    struct repeats r = {0};
    assert_false(repeats_search(&r, buffer_slice(&text)));
    repeats_free(&r);
    struct compressor *c = compressor_new();
    assert_in_range(assert_round_trip(c, buffer_slice(&text)), text.len / 4, text.len / 2);
    compressor_free(c);
}

TEST(small_records_get_shorter_frames)
{
    static const char zeros[1024 * 1024];
    struct compressor *small = compressor_new(), *large = compressor_new();
    for (size_t len = 1024; len <= sizeof(zeros); len += 1024)
        compressor_follow(small, slice_at(zeros, len));
    compressor_follow(large, slice_at(zeros, sizeof(zeros)));
    assert_true(compressor_frame_bytes(small) < compressor_frame_bytes(large));
    compressor_free(small);
    compressor_free(large);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_text_comes_back_whatever_was_compressed_before),
        cmocka_unit_test(a_history_that_is_sent_again_and_again_costs_little_more_than_once),
        cmocka_unit_test(text_that_is_mostly_new_is_left_to_zstd),
        cmocka_unit_test(small_records_get_shorter_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
