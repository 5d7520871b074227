/* The scanner's shortcuts, against the plain ways. */
#include "redact/scan.h"
#include "redact/word_table.h"
#include "tests/support/support.h"

/* For each detector, and each sign by which it is asked. */
static const char *const samples[] = {
    "ana.rossi@mail.test, 12345678@mail.test or ana_@mail.test",
    "mia_rossetti_3668 paid from DE89370400440532013000",
    "from 93.184.216.34, 2a02:c7f:1234::8 and fe80:1234::1",
    "card 4242 4242 4242 4242 or 4111111111111111, CVV 123",
    "NI number AB 12 34 56 C, passport X1234567",
    "call (415) 555-0134, +44 20 7946 0958 or tel 0 - 171 2345",
    "on Baker Street, rue Cler, Kalverstraat, Hauptstraße and at 631 Howard",
    "They left Kesk 53, 10115 Tallinn, kesk-54-apt-4 and a room on Töölö 7",
    "Apt 4B; I live at Kesk 53; ship it to Kesk 54; USNS Comfort, FPO AE 09566",
    "zip 78750, post code 2000, SW1A 1AA, Austin, TX 78751",
    "born 1990-04-12, d.o.b 1990-04-13, b-day 1990-04-14",
    "née le 1990-04-15, nato il 1990-04-16, geb. 17.4.1990",
    "Bearer abcd1234efgh5678, sk-abcd1234efgh5679, ghp_abcd1234efgh5670",
    "SG.abcd1234efgh5671, AKIAABCD1234EFGH5672",
    "the pwd for it is tr0ub4dor&3, hasło to tr0ub4dor&4, use my key 9f8e7d6c5b4a39281706",
    "curl -u ana:hunter2",
    "surname: Okafor; **surname**: Okafur; <surname>Okafir; my name is Okafer",
    "\"cvn\"=4821; cvn = 4822; cvn=4823",
};

static struct slice findings_in(struct slice text, bool asks_every_detector)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct knowledge k = {.arena = &c->arena, .c = c};
    finding_list findings = {0};
    scan_for_new_values(
        &(struct scan){&k, text, ROLE_TEXT, &findings, .asks_every_detector = asks_every_detector});
    AUTO_BUFFER struct buffer out = {0};
    EACH (found, findings)
        buffer_printf(&out, "%zu-%zu %d %s, ", found->span.start, found->span.end, found->value->kind,
                      found->rule);
    knowledge_close(&k);
    return arena_copy(test_arena(), buffer_slice(&out));
}

static struct slice mutated(uint64_t *seed, struct slice text)
{
    size_t at = test_random(seed, text.len);
    struct slice added = test_random_text(seed, S("  aZ19-_.:=*@\"')(/é"), 2);
    return arena_printf(test_arena(), "%.*s%.*s%.*s", FMT(slice_head(text, at)), FMT(added),
                        FMT(slice_from(text, at + test_random(seed, 3))));
}

TEST(a_detector_finds_nothing_where_it_is_not_asked)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 200 * COUNT_OF(samples); round++) {
        struct slice text = slice_of(samples[round % COUNT_OF(samples)]);
        for (size_t i = 0; i < round / COUNT_OF(samples) % 5; i++)
            text = mutated(&seed, text);
        struct slice expected = findings_in(text, true);
        assert_true(expected.len || round >= COUNT_OF(samples));
        assert_slice(findings_in(text, false), expected);
    }
}

TEST(words_are_the_runs_of_their_glyphs)
{
    uint64_t seed = 2;
    for (int round = 0; round < 3000; round++) {
        struct slice text =
            test_random_text(&seed, round % 3 ? S("azAZ09azAZ09azAZ09 @[`{/:é") : TEST_ANY_BYTE, 70);
        struct span quick = {0}, plain = {0};
        while (next_wide_word(text, plain.end, &plain)) {
            assert_true(next_word(text, &quick));
            assert_memory_equal(&quick, &plain, sizeof(plain));
        }
        assert_false(next_word(text, &quick));
        assert_int_equal(is_ascii(span_text(text, plain)),
                         ascii_run_end(text, plain.start, true) >= plain.end);
    }
}

TEST(a_known_value_is_found_whatever_it_starts_with)
{
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        AUTO_CASE struct agent_case *c = case_new();
        struct knowledge k = {.arena = &c->arena, .c = c};
        struct slice name = test_random_text(&seed, S("abcxyzABCXYZ"), 12);
        struct slice number =
            arena_printf(&c->arena, "%.*s7654321", FMT(test_random_text(&seed, S("aZ09"), 3)));
        struct value *named = knowledge_learn(&k, KIND_NAME, name),
                     *numbered = knowledge_learn(&k, KIND_IDENTIFIER, number);
        AUTO_BUFFER struct buffer lower = {0};
        fold(&lower, name);
        assert_ptr_equal(knowledge_find_name(&k, name), named);
        assert_ptr_equal(knowledge_find_name(&k, buffer_slice(&lower)), named);
        if (named)
            assert_ptr_equal(knowledge_find_name(&k, arena_printf(&c->arena, "%.*s\u0301", FMT(name))),
                             named);
        struct trie_walk walk = trie_walk_from(&k.wholes, number, 0);
        assert_ptr_equal(trie_next(&walk), numbered);
        knowledge_close(&k);
    }
}

static const char listed[] =
    "a to the four seven77 eightish nineletters sixteen_letters! somewordsarelongerthanboth straße";

static void fill_with_listed(struct word_table *table)
{
    word_table_mark(table, listed, 1);
}

TEST(a_table_holds_its_words_in_any_case_and_no_others)
{
    static struct word_table table = {fill_with_listed};
    assert_false(word_table_get(&table, S("")));
    for (struct slice rest = slice_of(listed); rest.len;) {
        struct slice word = slice_cut(&rest, ' ');
        for (size_t change = 0; change < word.len * 256; change++) {
            char other[32];
            memcpy(other, word.ptr, word.len);
            other[change / 256] = (char)change;
            struct slice asked = slice_at(other, word.len);
            assert_int_equal(word_table_get(&table, asked), slice_is_one_of(asked, listed));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_detector_finds_nothing_where_it_is_not_asked),
        cmocka_unit_test(words_are_the_runs_of_their_glyphs),
        cmocka_unit_test(a_known_value_is_found_whatever_it_starts_with),
        cmocka_unit_test(a_table_holds_its_words_in_any_case_and_no_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
