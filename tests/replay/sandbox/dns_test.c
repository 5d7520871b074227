#include "replay/sandbox/dns.h"
#include "tests/support/support.h"

#define QUERY "id\1\0\0\1\0\0\0\0\0\0"
#define TYPE_A "\0\0\1\0\1"

static struct slice ask(struct dns *dns, struct slice query)
{
    AUTO_BUFFER struct buffer reply = {0};
    bool answered = dns_answer(dns, query, &reply);
    assert_int_equal(answered, reply.len > 0);
    return arena_copy(test_arena(), buffer_slice(&reply));
}

TEST(a_name_keeps_its_address_in_any_letter_case)
{
    AUTO(dns_free) struct dns dns = {0};
    assert_slice(
        ask(&dns, S(QUERY "\4Shop\4test" TYPE_A)),
        S("id\x85\x80\0\1\0\1\0\0\0\0\4Shop\4test" TYPE_A "\xc0\x0c\0\1\0\1\0\0\x0e\x10\0\4\xc6\x12\0\2"));
    assert_true(slice_ends_with(ask(&dns, S(QUERY "\2x\033\4test" TYPE_A)), S("\xc6\x12\0\3")));
    assert_true(slice_ends_with(ask(&dns, S(QUERY "\4shop\4TEST" TYPE_A)), S("\xc6\x12\0\2")));
    assert_string_equal(dns_name_of(&dns, FIRST_NAMED_ADDRESS), "shop.test");
    assert_string_equal(dns_name_of(&dns, FIRST_NAMED_ADDRESS + 1), "x?.test");
    assert_null(dns_name_of(&dns, FIRST_NAMED_ADDRESS + 2));
    assert_null(dns_name_of(&dns, OWN_ADDRESS));
}

TEST(other_types_have_no_record_and_other_packets_no_reply)
{
    AUTO(dns_free) struct dns dns = {0};
    assert_slice(ask(&dns, S(QUERY "\1x\0\0\x1c\0\1")), S("id\x85\x80\0\1\0\0\0\0\0\0\1x\0\0\x1c\0\1"));
    assert_text(ask(&dns, S(QUERY "\xc0\x0c" TYPE_A)), "");
    struct slice whole = S(QUERY "\1x" TYPE_A);
    for (size_t len = 0; len < whole.len; len++)
        assert_text(ask(&dns, slice_head(whole, len)), "");
    assert_int_equal(dns.names.count, 0);
}

TEST(past_the_limit_a_new_name_fails)
{
    AUTO(dns_free) struct dns dns = {0};
    AUTO_BUFFER struct buffer query = {0};
    for (int i = 0; i <= DNS_MAX_NAMES; i++) {
        query.len = 0;
        buffer_add(&query, S(QUERY));
        buffer_printf(&query, "\5%05d", i);
        buffer_add(&query, S(TYPE_A));
        assert_int_equal(ask(&dns, buffer_slice(&query)).ptr[3] & 0xf, i < DNS_MAX_NAMES ? 0 : 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_keeps_its_address_in_any_letter_case),
        cmocka_unit_test(other_types_have_no_record_and_other_packets_no_reply),
        cmocka_unit_test(past_the_limit_a_new_name_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
