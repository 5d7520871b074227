#include "core/base/utf8.h"
#include "tests/support/support.h"

/* The well-formed byte sequences, from the Unicode Standard's table 3-7. Later bytes are 80 to BF. */
static const struct {
    uint8_t first_low, first_high, second_low, second_high, len;
} forms[] = {
    {0x00, 0x7F, 0x00, 0xFF, 1}, {0xC2, 0xDF, 0x80, 0xBF, 2}, {0xE0, 0xE0, 0xA0, 0xBF, 3},
    {0xE1, 0xEC, 0x80, 0xBF, 3}, {0xED, 0xED, 0x80, 0x9F, 3}, {0xEE, 0xEF, 0x80, 0xBF, 3},
    {0xF0, 0xF0, 0x90, 0xBF, 4}, {0xF1, 0xF3, 0x80, 0xBF, 4}, {0xF4, 0xF4, 0x80, 0x8F, 4},
};

static size_t well_formed_length(uint8_t first, uint8_t second)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (first >= forms[i].first_low && first <= forms[i].first_high && second >= forms[i].second_low &&
            second <= forms[i].second_high)
            return forms[i].len;
    return 0;
}

TEST(every_pair_of_leading_bytes_follows_the_standard)
{
    for (unsigned pair = 0; pair <= UINT16_MAX; pair++) {
        uint8_t bytes[] = {(uint8_t)(pair >> 8), (uint8_t)pair, 0x80, 0xBF};
        size_t len = well_formed_length(bytes[0], bytes[1]);
        uint32_t code_point;
        assert_int_equal(utf8_decode(slice_at(bytes, 4), &code_point), len);
        if (len < 2)
            continue;
        assert_int_equal(utf8_decode(slice_at(bytes, len - 1), &code_point), 0);
        bytes[len - 1] = 0xC0;
        assert_int_equal(utf8_decode(slice_at(bytes, 4), &code_point), 0);
    }
}

TEST(every_scalar_value_survives_a_round_trip)
{
    AUTO_BUFFER struct buffer b = {0};
    for (uint32_t value = 0, decoded = 0; value <= 0x10FFFF; value = value == 0xD7FF ? 0xE000 : value + 1) {
        b.len = 0;
        utf8_encode(&b, value);
        assert_int_equal(utf8_decode(buffer_slice(&b), &decoded), b.len);
        assert_int_equal(decoded, value);
    }
    assert_text(buffer_slice(&b), "\xF4\x8F\xBF\xBF");
}

TEST(a_bad_byte_is_found_at_any_offset)
{
    char text[] = "the fast path takes eight bytes at a time";
    assert_true(utf8_is_valid(slice_of(text)));
    for (size_t at = 0; text[at]; at++) {
        char kept = text[at];
        text[at] = '\x80';
        assert_false(utf8_is_valid(slice_of(text)));
        text[at] = kept;
    }
}

TEST(a_character_counts_once_whatever_its_length)
{
    assert_int_equal(utf8_count(S("")), 0);
    assert_int_equal(utf8_count(S("aé€😀")), 4);
}

TEST(a_head_ends_between_characters)
{
    const size_t ends[] = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 10};
    for (size_t len = 0; len < COUNT_OF(ends); len++)
        assert_int_equal(utf8_head(S("aö東🙂"), len).len, ends[len]);
}

TEST(validity_agrees_with_decoding)
{
    static const uint32_t edges[] = {'a',    0x7F,   0x80,   0x7FF,   0x800,
                                     0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF};
    static const struct slice strays =
        S_INIT("a\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xE0\xED\xF0\xF4\xF5\xFF");
    uint64_t seed = 4;
    for (int round = 0; round < 30000; round++) {
        AUTO_BUFFER struct buffer text = {0};
        buffer_add_byte(&text, 'a');
        for (size_t left = test_random(&seed, 70); left > 0; left--)
            utf8_encode(&text, round % 2 && test_random(&seed, 20)
                                   ? 'a'
                                   : edges[test_random(&seed, COUNT_OF(edges))]);
        text.ptr[test_random(&seed, text.len)] = strays.ptr[test_random(&seed, strays.len)];
        text.len -= test_random(&seed, 2);
        struct slice rest = buffer_slice(&text);
        uint32_t code_point;
        for (size_t len; (len = utf8_decode(rest, &code_point));)
            rest = slice_from(rest, len);
        assert_int_equal(utf8_is_valid(buffer_slice(&text)), rest.len == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pair_of_leading_bytes_follows_the_standard),
        cmocka_unit_test(every_scalar_value_survives_a_round_trip),
        cmocka_unit_test(a_bad_byte_is_found_at_any_offset),
        cmocka_unit_test(a_character_counts_once_whatever_its_length),
        cmocka_unit_test(a_head_ends_between_characters),
        cmocka_unit_test(validity_agrees_with_decoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
