/* Training writes the scores that it gave to some texts. C must give the same, to the last digit. */
#include "redact/names/model.h"
#include "tests/support/support.h"

TEST(scores_are_those_of_training)
{
    size_t samples = 0;
    for (struct slice rest = test_file("redact/model_samples.tsv"); rest.len; samples++) {
        struct slice expected = slice_cut_line(&rest);
        AUTO_BUFFER struct buffer scores = {0};
        struct window w;
        for (window_open(&w, slice_cut(&expected, '\t')); window_advance(&w);)
            if (could_be_a_name(window_at(&w, 0))) {
                buffer_printf(&scores, "%s%d", scores.len ? " " : "", model_score(&w));
                assert_int_equal(model_score(&w), model_score_portably(&w));
            }
        assert_slice(buffer_slice(&scores), expected);
    }
    assert_true(samples > 40);
}

TEST(tokens_cover_any_bytes_once_and_in_order)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        struct slice text = test_random_text(&seed, round % 2 ? TEST_ANY_BYTE : S("aB1 .-'@#:/_\né王’"), 40);
        size_t at = 0;
        struct window w;
        for (window_open(&w, text); window_advance(&w);) {
            const struct token *t = window_at(&w, 0);
            size_t next = skip_any_of(text, at, " \t\r");
            assert_int_equal(t->span.start, t->joined ? next + glyph_at(text, next).len : next);
            assert_true(t->span.end > t->span.start);
            assert_true(t->entry || t->type == TOKEN_WORD);
            at = t->span.end;
        }
        assert_int_equal(skip_any_of(text, at, " \t\r"), text.len);
    }
}

TEST(remembered_listings_are_those_of_the_table)
{
    size_t listed = 0;
    for (uint32_t i = 0; i < 60000; i++) {
        uint32_t key = i % 7 ? KEY_START : 0;
        for (uint32_t letters = i % 3 ? i % 500 : i; key && letters; letters /= 26)
            key = key_add(key, 'a' + letters % 26);
        const struct entry *entry = entry_of(key);
        assert_ptr_equal(listing_of(key).entry, entry);
        assert_int_equal(listing_of(key).flags, entry ? entry->flags : 0);
        listed += entry != NULL;
    }
    assert_true(listed > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scores_are_those_of_training),
        cmocka_unit_test(tokens_cover_any_bytes_once_and_in_order),
        cmocka_unit_test(remembered_listings_are_those_of_the_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
