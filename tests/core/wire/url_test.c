#include "core/wire/url.h"
#include "tests/support/support.h"

static struct slice encoded(struct slice text, enum url_part part)
{
    AUTO_BUFFER struct buffer out = {0};
    url_encode(&out, text, part);
    return buffer_move(&out, test_arena());
}

TEST(a_target_splits_at_its_first_question_mark)
{
    assert_text(target_path(S("/a/b?x=1?y")), "/a/b");
    assert_text(target_query(S("/a/b?x=1?y")), "x=1?y");
    assert_text(target_path(S("/a")), "/a");
    assert_text(target_query(S("/a")), "");
}

TEST(a_port_is_told_from_an_ipv6_address)
{
    assert_text(host_without_port(S("shop.test:8443")), "shop.test");
    assert_text(host_without_port(S("shop.test")), "shop.test");
    assert_text(host_without_port(S("[::1]:80")), "[::1]");
    assert_text(host_without_port(S("[::1]")), "[::1]");
}

TEST(plus_is_a_space_only_in_forms)
{
    assert_text(url_decode(test_arena(), S("a+b%2Bc%40"), URL_FORM), "a b+c@");
    assert_text(url_decode(test_arena(), S("a+b%2bc%40"), URL_PATH), "a+b+c@");
    assert_text(url_decode(test_arena(), S("a+b"), URL_FORM), "a b");
    assert_text(encoded(S("a b+-._~/ö"), URL_FORM), "a+b%2B-._~%2F%C3%B6");
    assert_text(encoded(S("a b"), URL_PATH), "a%20b");
}

TEST(a_percent_that_starts_no_escape_stays)
{
    assert_text(url_decode(test_arena(), S("100% %zz %4g %%41 %"), URL_PATH), "100% %zz %4g %A %");
    assert_text(url_decode(test_arena(), slice_head(S("%41"), 2), URL_PATH), "%4");
    assert_text(url_decode(test_arena(), S("%2541"), URL_PATH), "%41");
}

TEST(a_form_yields_its_fields_still_encoded)
{
    const char *expected[][2] = {{"a", "1"}, {"flag", ""}, {"", "x"}, {"b%5B%5D", "c=d+e"}};
    struct slice rest = S("&a=1&&flag&=x&b%5B%5D=c=d+e&"), name, value;
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(form_next(&rest, &name, &value));
        assert_text(name, expected[i][0]);
        assert_text(value, expected[i][1]);
    }
    assert_false(form_next(&rest, &name, &value));
}

TEST(any_bytes_survive_a_round_trip)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        enum url_part part = test_random(&seed, 2) ? URL_PATH : URL_FORM;
        struct slice bytes = test_random_text(&seed, round % 2 ? S("%+ 41") : TEST_ANY_BYTE, 30);
        assert_slice(url_decode(test_arena(), encoded(bytes, part), part), bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_splits_at_its_first_question_mark),
        cmocka_unit_test(a_port_is_told_from_an_ipv6_address),
        cmocka_unit_test(plus_is_a_space_only_in_forms),
        cmocka_unit_test(a_percent_that_starts_no_escape_stays),
        cmocka_unit_test(a_form_yields_its_fields_still_encoded),
        cmocka_unit_test(any_bytes_survive_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
