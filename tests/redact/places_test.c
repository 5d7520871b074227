#include "redact/dates.h"
#include "redact/places/phone_plans.h"
#include "tests/redact/redacting.h"

#include <stdio.h>

#define CHRISTMAS_2026_NS INT64_C(1798200000000000000)

/* Also checks that a second redaction changes nothing. */
static struct slice redacted_at(const char *text, int64_t now_ns)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message message = {.body = slice_of(text), .started_ns = now_ns};
    list_push(&c->arena, &c->turns)->request = &message;
    assert_int_equal(redact_counting(c, "raw_value_remained"), 0);
    struct slice once = arena_copy(test_arena(), message.body);
    redact_counting_omissions(c);
    assert_text(message.body, once.ptr);
    return once;
}

static struct slice redacted(const char *text)
{
    return redacted_at(text, 0);
}

/* In each row the parts in «» must go, and all else must stay. */
static void check_rows(const char *const *rows, size_t count)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        AUTO_BUFFER struct buffer text = {0};
        for (struct slice rest = slice_of(rows[i]); rest.len;)
            if (!slice_skip(&rest, S("«")) && !slice_skip(&rest, S("»")))
                buffer_add_byte(&text, *rest.ptr), rest = slice_from(rest, 1);
        struct slice out = redacted(buffer_move(&text, test_arena()).ptr), unread = out;
        bool right = true;
        for (struct slice rest = slice_of(rows[i]); rest.len;) {
            struct slice kept = slice_head(rest, slice_find(rest, S("«")));
            rest = slice_from(rest, kept.len + S("«").len);
            struct slice gone = slice_head(rest, slice_find(rest, S("»")));
            rest = slice_from(rest, gone.len + S("»").len);
            size_t at = slice_find(unread, kept);
            right = right && at != NOT_FOUND && (!gone.len || !slice_contains(out, gone));
            unread = slice_from(unread, at + kept.len);
        }
        if (!right)
            print_error("%s\n  became %.*s\n", rows[i], FMT(out));
        wrong += !right;
    }
    assert_int_equal(wrong, 0);
}

TEST(phones_go_in_every_form)
{
    static const char *const rows[] = {
        "It is +65 812«3 4567».",
        "+62812«345678» or +66 81 23«4 5678»",
        "+44 (0)20 794«6 0958» 5 times",
        "0044 20 794«6 0958» works",
        "011 63 905 12«3 4567» works",
        "+683 «7012» in the evening",
        "<a href=tel:+1-415-55«5-0134»;ext=12>",
        "(415) 55«5-0134»x22",
        "call me on 812«34567» about order 77120034",
        "my number is 612«34567»",
        "912«3 4567» is the best number",
        "Try 012-34«5 6789» tomorrow",
        "Try 0912«345678» tomorrow",
        "Try (11) 961«23-4567» tomorrow",
        "Tel. 030/12«34567», fax 06.12.3«4.56.78»",
        "{\"phone\":\"7«12 345»\"}",
    };
    check_rows(rows, COUNT_OF(rows));
}

TEST(other_numbers_stay)
{
    static const char *const rows[] = {
        "Call about order 81234567, invoice no. 0412 3456 78 and ticket 415-555-0134",
        "It costs $1 234 567 or 12 345 678 dollars, up +12.3456789 from 2019-2024",
        "We called at 1767225600 on 2026-01-15 10:30:00, with version 10.15.7.2041",
        "Tracking 9400 1000 0000 0000 0000 00 and ISBN 978-0-306-40615-7",
        "{\"sku\":\"6123-4567\",\"item\":\"0912345678\"}",
        "Fly via Denver 2 times, a 2 hour drive, then place Order 12 on Wall Street",
        "The 16 GB model, M1 8GB, Alaska 123, Spring 2024, seat 12A at Gate 22",
        "Her birthday party is on June 5, 2027, and she flies on 2027-06-04",
    };
    check_rows(rows, COUNT_OF(rows));
}

TEST(addresses_go_and_their_towns_stay)
{
    static const char *const rows[] = {
        "It is «1600» «Amphitheatre» Parkway, Suite «210», Springfield, IL «62704».",
        "to «221B» «Baker» Street\nLondon\n«NW1 6XE»",
        "i am at «48» «larkspur» dr apt «315», austin tx «78750»",
        "Wir sind in der «Gartenstraße» «112», «10115» Berlin",
        "«112», rue de la «Paix», «75002» Paris",
        "Via «Garibaldi» «148», «00153» Roma",
        "Calle «Mayor», «125», «28013» Madrid",
        "ul. «Długa» «15/17», «00-238» Warszawa",
        "«Storgatan» «124», «114 55» Stockholm",
        "«Váci» utca «112».",
        "«Keizersgracht» «123», «1015 CJ» Amsterdam",
        "Blk «123» «Ang» «Mo» «Kio» Ave «10» #«12-34», Singapore «560123»",
        "Jl. «Sudirman» No. «125», Jakarta «10220»",
        "«199» Soi «Sukhumvit» «21», Bangkok «10110»",
        "PO Box «4417», Reno, NV «89501»",
        "PSC «802», Box «7741»\nAPO AE «09499»",
        "USS «Halsey»\nFPO AP «96667»",
        "I live at «Školní» «939».",
        "The address is «4410» «El Camino Real».",
        "They are located on «Milton» Road.",
        "it is «631» «larkspur» apt «204», salem, or «97301»",
        "i live at «77» «larkspur» and work late",
        "My zip code is «94110», his is «K1A 0B1»",
    };
    check_rows(rows, COUNT_OF(rows));
}

TEST(birth_dates_go_in_every_form)
{
    static const char *const rows[] = {
        "born in Lyon on «14 March» 1985",
        "D.O.B. «14MAR»1985",
        "«14/03»/1985 is my date of birth",
        "geboren am «14. März» 1985",
        "nacida el «14 de marzo» de 1985",
        "{\"dob\":\"1985年«3月14»日\"}",
        "{\"dob\":{\"day\":«14»,\"month\":3,\"year\":1985},\"trip\":{\"day\":20}}",
        "{\"birth_day\":\"«14»\",\"birth_year\":1985}",
    };
    check_rows(rows, COUNT_OF(rows));
}

TEST(all_forms_of_a_value_agree)
{
    struct slice out = redacted("{\"a\":\"+60 12-345 6789\",\"b\":\"012-345 6789\","
                                "\"c\":\"48 Larkspur Dr\",\"street\":\"48 Larkspur Drive Apt 2\"}");
    assert_gone(out, "6789|Larkspur");
    assert_true(slice_ends_with(field(out, "a"), slice_from(field(out, "b"), 1)));
    assert_true(slice_starts_with(field(out, "street"), field(out, "c")));
}

TEST(a_valid_phone_stays_valid)
{
    static const char *const numbers[] = {"+6581234567",  "+60123456789", "+62812345678", "+639051234567",
                                          "+66812345678", "+84912345678", "+12015550123", "+447400123456"};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct slice out = redacted(numbers[i]);
        assert_gone(out, numbers[i]);
        assert_true(is_valid_international(slice_from(out, 1)));
    }
    assert_false(is_valid_international(S("6511234567")));
    assert_false(is_valid_international(S("658123456")));
}

TEST(a_child_keeps_its_age_and_an_adult_its_surrogate)
{
    for (unsigned day = 13; day <= 31; day++) {
        char text[32];
        snprintf(text, sizeof(text), "{\"dob\":\"2008-12-%u\"}", day);
        struct written_date new;
        assert_true(date_scan(field(redacted_at(text, CHRISTMAS_2026_NS), "dob"), 0, &new));
        assert_int_equal(new.date.year, 2008);
        assert_in_range(new.date.month, 11, 12);
        assert_int_equal(new.date.month == 12 && new.date.day > 25, day > 25);

        snprintf(text, sizeof(text), "{\"dob\":\"1980-12-%u\"}", day);
        assert_text(redacted_at(text, CHRISTMAS_2026_NS), redacted(text).ptr);
    }
}

TEST(any_mix_of_address_words_is_redacted_once_and_for_all)
{
    static const char *const pieces[] = {"12",           "4410",
                                         "78750",        "0412",
                                         "345",          "+65",
                                         "8123",         "4567",
                                         "5th",          "#7",
                                         "NW1 6XE",      "TX",
                                         "Larkspur",     "larkspur",
                                         "Street",       "Park",
                                         "drive",        "rue",
                                         "Via",          "de",
                                         "Gartenstraße", "utca",
                                         "Apt",          "PO Box",
                                         "Blk",          "North",
                                         "and",          "I live at",
                                         "at",           "call",
                                         "zip",          "order",
                                         "born",         "14 March 1985",
                                         "4/5/1990"};
    static const char *const gaps[] = {" ", " ", " ", " ", " ", ", ", "\n", "-", ". "};
    uint64_t seed = 1;
    for (int i = 0; i < 3000; i++) {
        AUTO_BUFFER struct buffer text = {0};
        for (size_t words = 2 + test_random(&seed, 7); words; words--)
            buffer_printf(&text, "%s%s", pieces[test_random(&seed, COUNT_OF(pieces))],
                          gaps[test_random(&seed, COUNT_OF(gaps))]);
        redacted(buffer_move(&text, test_arena()).ptr);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phones_go_in_every_form),
        cmocka_unit_test(other_numbers_stay),
        cmocka_unit_test(addresses_go_and_their_towns_stay),
        cmocka_unit_test(birth_dates_go_in_every_form),
        cmocka_unit_test(all_forms_of_a_value_agree),
        cmocka_unit_test(a_valid_phone_stays_valid),
        cmocka_unit_test(any_mix_of_address_words_is_redacted_once_and_for_all),
        cmocka_unit_test(a_child_keeps_its_age_and_an_adult_its_surrogate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
