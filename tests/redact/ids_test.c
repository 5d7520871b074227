#include "core/base/codec.h"
#include "core/base/map.h"
#include "tests/redact/redacting.h"

/* Redacts one body, and checks that doing so again, or as a candidate would, gives the same. */
static struct slice redacted(const char *text)
{
    AUTO_CASE struct agent_case *c = case_new();
    AUTO_CASE struct agent_case *candidate = case_new();
    struct message *m = test_add_turn(c, text, "{}")->request;
    redact_counting_omissions(c);
    assert_text(m->omitted, "");
    struct slice once = arena_copy(test_arena(), m->body);
    EACH (listed, c->surrogates)
        *list_push(&candidate->arena, &candidate->surrogates) = *listed;
    struct message *constant = test_add_turn(candidate, text, "{}")->request;
    redact_counting_omissions(candidate);
    assert_slice(constant->body, once);
    redact_counting_omissions(c);
    assert_slice(m->body, once);
    return once;
}

TEST(numbers_and_secrets_go)
{
    static const char *const rows[][2] = {
        {"pay with 3782 822463 10005 or 6011-0009-9013-9424", "822463|9013-9424"},
        {"charge 501800000009 please", "00000009"},
        {"4111 1111 1111 1111 123 is it", "1111 1111"},
        {"my card is 4111 1111 1111 1112, cvv 737", "1111 1112|737"},
        {"{\"card\":{\"exp_month\":11,\"cvc\":\"737\",\"expiry\":\"08/27\"}}", ":11,|737|08/27"},
        {"to GB82 WEST 1234 5698 7654 32 or de89370400440532013000.", "5698|0532013000"},
        {"my account number is 00123456789", "123456789"},
        {"from 81.2.69.142:443, [2a02:c7f:1234::9e1]:80 and ::ffff:81.2.69.7", "81.2.69|2a02|9e1"},
        {"it is 536-22-8726, or SSN 536 22 1234", "8726|22 1234"},
        {"S1234567D, 12345678Z and RSSMRA85T10A562S", "1234567|85T10"},
        {"My driver's license number is D123-4567-8901.", "4567"},
        {"X1234567 is my passport number", "1234567"},
        {"Số CCCD của tôi là 001099012345, hộ chiếu B7654321", "012345|7654321"},
        {"เลขบัตรประชาชน1101700230708", "0230708"},
        {"NIK saya 3174015708900001, IC 900101-14-5678, SSS 34-1234567-8", "570890|900101|1234567"},
        {"My password is tr0ub4dor&3;x, ok?", "tr0ub|&3;x"},
        {"curl -s -u jsmith:hunter2pw https://shop.test/v1", "jsmith|hunter"},
        {"curl https://shop.test/v1 --user 'ana@corp.test:open sesame'", "corp|sesame"},
        {"curl -H 'Cookie: theme=dark; session=abc123def456' https://shop.test", "abc123"},
        {"Set-Cookie: sid=abc123def456; Path=/", "abc123"},
        {"connect(host='db', password='abcdefgh')", "abcdefgh"},
        {"MRN 00482913, and the OTP code is 739201", "482913|739201"},
        {"{\"mrn\":\"A8812345\",\"license_plate\":\"7ABC123\",\"security_answer\":\"teal\"}",
         "8812345|7ABC|teal"},
        {"[{\"system\":\"phone\",\"value\":\"5551234567\"},{\"label\":\"Date of "
         "birth\",\"value\":\"1990-01-02\"}]",
         "34567|01-02"},
        {"电话13812345678，手机号码是：13987650001", "45678|50001"},
        {"{\"passenger\":{\"name\":\"Li Na\"},\"lname\":\"Na\"}", " Na\"|:\"Na\""},
        {"failed with Authorization: Bearer sk-live-4f9c2b7e1a8d6c3e5f70", "4f9c2b"},
        {"{\"token\":\"Lane-4f9c2b7e1a8d\",\"say\":\"at 12 Larkspur Lane-4f9c2b7e1a8d\"}", "4f9c2b|larkspur"},
        {"my password is sunshine.", "sunshine"},
        {"the password for my account is \"correct horse\"", "horse"},
        {"use API key 9f8e7d6c5b4a39281706 or hf_abcDEFghiJKLmnoPQRstu", "9f8e7d|abcDEF"},
        {"写信:用户@例子.公司 or zoë+vip@bücher.test", "用户|例子|zoë|vip@|bücher"},
        {"{\"nachname\":\"Okafor\",\"geburtsdatum\":\"12.04.2001\",\"pesel\":44051401359}",
         "okafor|12.04|01359"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_gone(redacted(rows[i][0]), rows[i][1]);
}

TEST(lookalikes_stay)
{
    static const char *const rows[] = {
        "{\"id\":4222222222222,\"created_ms\":1767225600124,\"exp\":1767225600}",
        "Your order 4222222222222 and order no. 12345678Z have shipped",
        "version 1.2.3.4, Chrome/120.0.99.1, 1.2.3.4.5, 127.0.0.1, ::1, 255.255.255.0, 12:30:45, Face::add",
        "see http://10.1.2.3:8080/health",
        "bring a passport for flight XY2041 on 2030-01-02; the passport fee is 1300.00",
        "the passport is good until 2030-01-02",
        "docker run -u 1000:1000 app; curl -u $USER:$TOKEN, and a cookie: chocolate chip",
        "billed as NDC 0002-3227-30, CPT 99213.",
        "Use sk-learn here",
        "a tiny 123456789 and 12345678A",
        "my password is incorrect. The password is required, and the password must be 8-20 long",
        "the idempotency key 9f8e7d6c5b4a39281706, sk-learn-is-a-library",
        "it starts with -----BEGIN PRIVATE KEY----- and ends with -----END PRIVATE KEY-----",
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_text(redacted(rows[i]), rows[i]);
}

TEST(a_quantity_that_equals_a_postcode_or_a_cookie_stays)
{
    struct slice out = redacted("{\"zip\":\"10001\",\"cookie\":\"t=1767225600\",\"area\":10001,"
                                "\"total_amount\":10001,\"created\":1767225600,\"note\":\"10001 JPY\"}");
    assert_gone(field(out, "zip"), "10001");
    assert_gone(out, "t=1767225600|\"area\":10001");
    assert_true(
        slice_ends_with(out, S("\"total_amount\":10001,\"created\":1767225600,\"note\":\"10001 JPY\"}")));
}

TEST(a_private_key_keeps_only_its_armour)
{
    struct slice key = field(redacted("{\"private_key\":\"-----BEGIN EC PRIVATE KEY-----\\n"
                                      "Tm90IGEga2V5LCBidXQgYXMgbG9uZyBhcyBhIGxpbmUgb2Ygb25l\\nAb+/9Q==\\n"
                                      "-----END EC PRIVATE KEY-----\\n\"}"),
                             "private_key");
    assert_text(slice_cut_line(&key), "-----BEGIN EC PRIVATE KEY-----");
    assert_gone(slice_cut_line(&key), "Tm90|+/|=");
    assert_text(key, "-----END EC PRIVATE KEY-----\n");
    assert_gone(redacted("cut: -----BEGIN PRIVATE KEY-----\nTm90IGEga2V5LCBidXQgYXMgbG9u\nZyBh"),
                "Tm90|ZyBh");
}

TEST(basic_credentials_still_decode)
{
    struct slice header =
        field(redacted("{\"authorization\":\"Basic YWxhZGRpbjpvcGVuc2VzYW1l\"}"), "authorization");
    AUTO_BUFFER struct buffer pair = {0};
    assert_true(slice_skip(&header, S("Basic ")) && base64_decode(&pair, header));
    assert_int_equal(slice_find_byte(buffer_slice(&pair), ':'), strlen("aladdin"));
    assert_gone(buffer_slice(&pair), "aladdin|opensesame");
}

TEST(surrogates_are_distinct_even_when_every_value_of_a_shape_is_taken)
{
    static const struct {
        const char *field, *prefix;
        size_t first, span;
    } spaces[] = {{"pin", "", 1, 9},       {"cvv", "", 100, 900},       {"exp_month", "", 1, 12},
                  {"password", "", 0, 10}, {"ip", "198.18.1.", 1, 254}, {"ssn", "536-22-", 1000, 300}};
    uint64_t seed = 1;
    for (size_t round = 0; round < 3 * COUNT_OF(spaces); round++) {
        size_t which = round % COUNT_OF(spaces), span = spaces[which].span;
        size_t count = round < COUNT_OF(spaces) ? span : 1 + test_random(&seed, span);
        AUTO_BUFFER struct buffer body = {0};
        buffer_printf(&body, "{\"%s\":[", spaces[which].field);
        for (size_t i = 0; i < count; i++)
            buffer_printf(&body, "%s\"%s%zu\"", i ? "," : "", spaces[which].prefix, spaces[which].first + i);
        buffer_add(&body, S("]}\0"));
        AUTO(map_free) struct map seen = {0};
        struct slice texts[] = {buffer_slice(&body), redacted(body.ptr)};
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            slice_cut(&texts[i], '[');
            for (struct slice rest = slice_cut(&texts[i], ']'); rest.len;)
                map_put(&seen, slice_cut(&rest, ','), &seen);
        }
        assert_int_equal(seen.count, 2 * count);
    }
}

TEST(a_header_nested_too_deeply_is_left_out_and_counted)
{
    char deep[400] = {0};
    memset(deep, '[', 300);
    deep[300] = '"';
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m = test_add_turn(c, "{}", "{}")->request;
    message_add_header(&c->arena, m, S("x-state"), slice_of(deep));
    assert_int_equal(redact_counting(c, "field_uninspectable"), 1);
    assert_text(message_header(m, "x-state"), "/" OMITTED_UNINSPECTABLE);
    assert_text(m->body, "{}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_and_secrets_go),
        cmocka_unit_test(lookalikes_stay),
        cmocka_unit_test(a_quantity_that_equals_a_postcode_or_a_cookie_stays),
        cmocka_unit_test(a_private_key_keeps_only_its_armour),
        cmocka_unit_test(basic_credentials_still_decode),
        cmocka_unit_test(surrogates_are_distinct_even_when_every_value_of_a_shape_is_taken),
        cmocka_unit_test(a_header_nested_too_deeply_is_left_out_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
