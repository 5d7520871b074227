#include "core/base/overlap.h"
#include "core/base/slice.h"
#include "tests/support/support.h"

TEST(cuts_stay_inside_the_text)
{
    struct slice text = S("refund");
    assert_text(slice_head(text, 3), "ref");
    assert_text(slice_head(text, NOT_FOUND), "refund");
    assert_text(slice_from(text, 3), "und");
    assert_text(slice_from(text, NOT_FOUND), "");
    assert_text(slice_between(text, 2, 5), "fun");
    assert_text(slice_between(text, 5, 2), "");
    assert_ptr_equal(slice_from(text, 99).ptr, text.ptr + text.len);
}

TEST(a_zeroed_slice_is_empty_text)
{
    struct slice none = slice_of(NULL);
    assert_true(slice_equal(none, S("")));
    assert_int_equal(slice_compare(none, S("")), 0);
    assert_int_equal(slice_find(none, S("")), 0);
    assert_int_equal(slice_find(none, S("a")), NOT_FOUND);
    assert_int_equal(slice_find_byte(none, 'a'), NOT_FOUND);
    assert_int_equal(slice_find_last_byte(none, 'a'), NOT_FOUND);
    assert_text(slice_trim(none), "");
    assert_text(slice_cut_line(&none), "");
}

TEST(nul_is_a_byte_like_any_other)
{
    assert_false(slice_equal(S("a\0b"), S("a\0c")));
    assert_false(slice_equal_nocase(S("a\0b"), S("A\0c")));
    assert_int_equal(slice_find(S("a\0b"), S("b")), 2);
}

TEST(order_is_by_unsigned_bytes_then_length)
{
    assert_true(slice_compare(S("z"), S("\xC3\xA9")) < 0);
    assert_true(slice_compare(S("ab"), S("abc")) < 0);
    assert_true(slice_compare(S("b"), S("abc")) > 0);
}

TEST(letter_case_means_ascii_letters_only)
{
    assert_true(slice_equal_nocase(S("Content-TYPE"), S("content-type")));
    assert_false(slice_equal_nocase(S("[@"), S("{`")));
    assert_false(slice_equal_nocase(S("\xC3\x89"), S("\xC3\xA9")));
    assert_true(slice_starts_with_nocase(S("Bearer x"), S("bearer ")));
    assert_false(slice_starts_with_nocase(S("Bear"), S("bearer")));
    assert_true(slice_ends_with_nocase(S("ld+JSON"), S("+json")));
    assert_false(slice_ends_with_nocase(S("json"), S("+json")));
}

TEST(a_list_matches_whole_words)
{
    assert_true(slice_is_one_of(S("HEAD"), "get head options"));
    assert_true(slice_is_one_of(S("options"), "get head options"));
    assert_false(slice_is_one_of(S("hea"), "get head options"));
    assert_false(slice_is_one_of(S("get head"), "get head options"));
    assert_false(slice_is_one_of(S(""), "get head options"));
}

TEST(cutting_keeps_empty_pieces)
{
    struct slice rest = S("a,,b");
    assert_text(slice_cut(&rest, ','), "a");
    assert_text(slice_cut(&rest, ','), "");
    assert_text(slice_cut(&rest, ','), "b");
    assert_text(rest, "");
}

TEST(lines_end_in_lf_or_crlf)
{
    struct slice rest = slice_without_bom(S("\xEF\xBB\xBFone\r\n\nt\rwo\nthree"));
    assert_text(slice_cut_line(&rest), "one");
    assert_text(slice_cut_line(&rest), "");
    assert_text(slice_cut_line(&rest), "t\rwo");
    assert_text(slice_cut_line(&rest), "three");
}

TEST(skipping_and_trimming)
{
    struct slice text = slice_trim(S(" \t\r\nkey: a b\r\n"));
    assert_false(slice_skip(&text, S("KEY")));
    assert_true(slice_skip(&text, S("key: ")));
    assert_text(text, "a b");
    assert_text(slice_trim(S("  ")), "");
}

TEST(numbers_are_digits_that_fit)
{
    uint64_t value;
    assert_true(slice_to_u64(S("18446744073709551615"), &value));
    assert_true(value == UINT64_MAX);
    assert_true(slice_to_u64(S("007"), &value));
    assert_int_equal(value, 7);
    const char *refused[] = {"",   "18446744073709551616", "99999999999999999999", "-1", "+1", " 1", "1 ",
                             "0x1"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(slice_to_u64(slice_of(refused[i]), &value));
}

TEST(searches_agree_with_libc)
{
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        struct slice text = test_random_text(&seed, S("abAB"), 12),
                     needle = test_random_text(&seed, S("abAB"), 3);
        const char *found[] = {strstr(text.ptr, needle.ptr), strcasestr(text.ptr, needle.ptr),
                               strchr(text.ptr, 'a'), strrchr(text.ptr, 'a')};
        size_t at[] = {slice_find(text, needle), slice_find_nocase(text, needle), slice_find_byte(text, 'a'),
                       slice_find_last_byte(text, 'a')};
        for (size_t i = 0; i < COUNT_OF(at); i++)
            assert_int_equal(at[i], found[i] ? (size_t)(found[i] - text.ptr) : NOT_FOUND);
    }
}

TEST(shortcuts_agree_with_plain_loops)
{
    uint64_t seed = 9;
    for (int round = 0; round < 20000; round++) {
        struct slice words = test_random_text(&seed, S("aAb@`  "), 70);
        struct slice word = test_random_text(&seed, S("aaABb@` "), 4);
        bool listed = false;
        for (struct slice rest = words; rest.len;) {
            struct slice next = slice_cut(&rest, ' ');
            listed |= next.len == word.len && strncasecmp(next.ptr, word.ptr, word.len) == 0;
        }
        assert_int_equal(slice_is_among(word, words), listed);
        const char *found = strstr(words.ptr, word.ptr);
        assert_int_equal(slice_find(words, word), found ? (size_t)(found - words.ptr) : NOT_FOUND);
        found = strcasestr(words.ptr, word.ptr);
        assert_int_equal(slice_find_nocase(words, word), found ? (size_t)(found - words.ptr) : NOT_FOUND);
    }
}

TEST(a_shared_start_ends_at_the_first_difference_or_with_the_shorter_text)
{
    enum { LEN = 2100 };
    AUTO_FREE char *a = must_alloc(LEN);
    AUTO_FREE char *b = must_alloc(LEN);
    for (size_t at = 0; at < LEN; at++) {
        assert_int_equal(shared_start_len(slice_at(a + LEN - at, at), slice_at(b, LEN)), at);
        b[at] = 1;
        assert_int_equal(shared_start_len(slice_at(a, LEN), slice_at(b, LEN)), at);
        b[at] = 0;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shared_start_ends_at_the_first_difference_or_with_the_shorter_text),
        cmocka_unit_test(cuts_stay_inside_the_text),
        cmocka_unit_test(a_zeroed_slice_is_empty_text),
        cmocka_unit_test(nul_is_a_byte_like_any_other),
        cmocka_unit_test(order_is_by_unsigned_bytes_then_length),
        cmocka_unit_test(letter_case_means_ascii_letters_only),
        cmocka_unit_test(a_list_matches_whole_words),
        cmocka_unit_test(cutting_keeps_empty_pieces),
        cmocka_unit_test(lines_end_in_lf_or_crlf),
        cmocka_unit_test(skipping_and_trimming),
        cmocka_unit_test(numbers_are_digits_that_fit),
        cmocka_unit_test(shortcuts_agree_with_plain_loops),
        cmocka_unit_test(searches_agree_with_libc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
