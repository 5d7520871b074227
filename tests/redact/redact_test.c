#include "core/base/json.h"
#include "core/wire/credential.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"
#include "redact/kinds.h"
#include "tests/redact/redacting.h"

static struct redactor *redactor;

static struct slice redacted(const char *text)
{
    AUTO_BUFFER struct buffer out = {0};
    redact_text(redactor, slice_of(text), &out);
    return buffer_move(&out, test_arena());
}

TEST(personal_values_go)
{
    static const char *const rows[][2] = {
        {"{\"customer\":{\"name\":\"Mia Rossi\"},\"t\":\"MiaRossi, mia_rossi_36, ROSSI/MIA\"}", "mia|rossi"},
        {"{\"dob\":\"2001-04-12\",\"t\":\"April 12th, 2001 or 12/04/2001\"}", "04-12|April 12|12/04"},
        {"{\"phone\":\"+1 (415) 555-0134\",\"n\":4155550134}", "0134"},
        {"{\"address1\":\"975 Sunset Drive\",\"zip\":\"78750\",\"t\":\"975 SUNSET DRIVE\"}", "sunset|78750"},
        {"I live at 221B Baker Street, London NW1 6XE; call 020 7946 0958", "baker|6XE|0958"},
        {"{\"first_name\":\"Jos\\u00e9\",\"jose\":\"cut off at JOS\\u00c9", "jos"},
        {"Result: {'last_name': 'Okafor'} for Okafor", "okafor"},
        {"postgres://admin:s3cretpw@db.test/x?api_key=k3y4567", "s3cretpw|k3y4567"},
        {"{\"full_name\":\"王小明\",\"t\":\"我是王小明\"}", "王小明"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_gone(redacted(rows[i][0]), rows[i][1]);
}

TEST(impersonal_text_stays)
{
    static const char *const rows[] = {
        "{}",
        "{\"created_ms\":1767225600124,\"trace\":\"45309182-6071-4823-a3fe-0c9d5be17f42\"}",
        "CANCELLATION policy for gate B12, flight XY204, api v2",
        "credit_card_4421486, gift_card_123 and order_item_1234, a 2 hour drive",
        "{\"tools\":[{\"name\":\"Desk Lamp\",\"properties\":{\"email\":{\"type\":\"string\"}}}]}",
        "{\"max_tokens\":100000,\"page_token\":\"abc123def456\",\"city\":\"Austin\"}",
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_text(redacted(rows[i]), rows[i]);
}

TEST(a_name_that_is_a_word_goes_only_where_it_is_the_name)
{
    struct slice out = redacted("{\"passengers\":[\"Will Brown\",\"Mia May\"],"
                                "\"word\":\"Will you fly to MIA on May 20? I will, with a brown bag.\","
                                "\"person\":\"Thanks, Will. will_brown is MAY/MIA.\"}");
    assert_text(field(out, "word"), "Will you fly to MIA on May 20? I will, with a brown bag.");
    assert_gone(field(out, "person"), "will|brown|may|mia");
    out = redacted("{\"first_name\":\"May\",\"word\":\"Hello, May I help?\"}");
    assert_text(field(out, "word"), "Hello, May I help?");
}

TEST(a_card_stays_a_number_that_passes_luhn)
{
    struct slice card = field(redacted("{\"x\":4111111111111111}"), "x");
    assert_int_equal(card.len, 16);
    assert_true(passes_luhn(card));
    assert_gone(card, "4111111111111111");
}

TEST(one_surrogate_suits_every_encoding)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{\"m\":\"ana+vip@example.test\"}",
                  "{\"a\":\"{\\\"to\\\":\\\"ana+vip@example.test\\\"}\"}");
    struct call *call = test_add_call(c, CALL_WRITE, "POST https://shop.test/?e=ana%2Bvip%40example.test",
                                      "e=ana%2Bvip%40example.test", "{}");
    redact_case(redactor, c);
    struct slice email = field(c->turns.items[0].request->body, "m");
    assert_gone(email, "ana+|vip@|example.test");
    assert_slice(field(field(c->turns.items[0].response->body, "a"), "to"), email);
    assert_slice(url_decode(&c->arena, slice_from(call->request->target, 4), URL_FORM), email);
    assert_slice(url_decode(&c->arena, slice_from(call->request->body, 2), URL_FORM), email);
}

TEST(deltas_are_joined_and_cut_again)
{
#define DELTA(text) "data: {\"choices\":[{\"index\":0,\"delta\":{\"content\":\"" text "\"}}]}\n\n"
    struct slice rest = redacted(DELTA("mail ana.ro") DELTA("ssi@exam") DELTA("ple.test today"));
    AUTO_BUFFER struct buffer joined = {0};
    for (int i = 0; i < 3; i++)
        buffer_add(&joined, field(sse_data(test_arena(), sse_next_event(&rest)), "choices.0.delta.content"));
    assert_int_equal(rest.len, 0);
    assert_slice(buffer_slice(&joined), redacted("mail ana.rossi@example.test today"));
    assert_gone(buffer_slice(&joined), "rossi");
}

TEST(headers_keep_their_form)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct message *m = test_add_turn(c, "{}", "{}")->request;
    message_add_header(&c->arena, m, S("Authorization"), S("Bearer tok3n-value"));
    message_add_header(&c->arena, m, S("Cookie"), S("sid=abc123def"));
    message_add_header(&c->arena, m, S("x-request-id"), S("req-1234"));
    redact_case(redactor, c);
    assert_true(slice_starts_with(message_header(m, "authorization"), S("Bearer ")));
    assert_gone(message_header(m, "authorization"), "tok3n");
    assert_true(slice_starts_with(message_header(m, "cookie"), S("sid=")));
    assert_gone(message_header(m, "cookie"), "abc123def");
    assert_text(message_header(m, "x-request-id"), "req-1234");
    assert_false(is_credential_name(S("idempotency-key")));
}

TEST(what_cannot_be_inspected_is_omitted_and_counted)
{
    char deep[400] = {0};
    memset(deep, '[', 300);
    deep[300] = '"';
    AUTO_CASE struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, "\x89PNG\xff\xfe and so on", deep);
    uint64_t before = redactor_counters(redactor).items[KIND_COUNT].value;
    redact_case(redactor, c);
    assert_text(turn->request->omitted, OMITTED_UNINSPECTABLE);
    assert_text(turn->response->omitted, OMITTED_UNINSPECTABLE);
    assert_int_equal(turn->request->body.len + turn->response->body.len, 0);
    assert_int_equal(redactor_counters(redactor).items[KIND_COUNT].value, before + 2);
}

TEST(constants_meet_their_listed_surrogates)
{
    const char *prose = "Ask Okafor about 78750, 12 April 2001 or 4155550134";
    AUTO_CASE struct agent_case *recording = case_new();
    AUTO_CASE struct agent_case *candidate = case_new();
    test_add_turn(recording, prose,
                  "{\"surname\":\"Okafor\",\"zip\":78750,\"dob\":\"2001-04-12\",\"tel\":\"555-0134\"}");
    redact_case(redactor, recording);
    EACH (listed, recording->surrogates)
        *list_push(&candidate->arena, &candidate->surrogates) = *listed;
    struct turn *turn = test_add_turn(candidate, prose, "{}");
    redact_case(redactor, candidate);
    assert_gone(turn->request->body, "okafor|78750|12 April|0134");
    assert_slice(turn->request->body, recording->turns.items[0].request->body);
}

TEST(planted_values_go_from_any_nesting_once_and_for_all)
{
    static const char *const values[][2] = {
        {"to ana.rossi@corp.test now", "rossi"},    {"id zoe_okafor_3668", "okafor"},
        {"card 4111 1111 1111 1111", "1111"},       {"on (415) 555-0134", "0134"},
        {"{\"surname\":\"Kowalski\"}", "kowalski"}, {"at 12 Acacia Avenue", "acacia"},
    };
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        AUTO_CASE struct agent_case *c = case_new();
        const char *const *value = values[test_random(&seed, COUNT_OF(values))];
        struct slice text = slice_of(value[0]);
        for (size_t layers = 1 + test_random(&seed, 4); layers; layers--) {
            AUTO_BUFFER struct buffer out = {0};
            if (layers > 1 && test_random(&seed, 2)) {
                buffer_add(&out, S("https://shop.test/?q="));
                url_encode(&out, text, URL_FORM);
            } else {
                buffer_add(&out, S("{\"q\":"));
                json_write_string(&out, text);
                buffer_add_byte(&out, '}');
            }
            text = buffer_move(&out, &c->arena);
        }
        struct message *m = test_add_turn(c, text.ptr, "{}")->request;
        redact_case(redactor, c);
        struct slice once = m->body;
        assert_gone(once, value[1]);
        assert_non_null(json_parse(&c->arena, once, NULL));
        redact_case(redactor, c);
        assert_slice(m->body, once);
    }
}

int main(void)
{
    struct key key;
    key_from_secret(&key, S("a key for the tests alone"));
    redactor = redactor_new(&key);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(personal_values_go),
        cmocka_unit_test(impersonal_text_stays),
        cmocka_unit_test(a_name_that_is_a_word_goes_only_where_it_is_the_name),
        cmocka_unit_test(a_card_stays_a_number_that_passes_luhn),
        cmocka_unit_test(one_surrogate_suits_every_encoding),
        cmocka_unit_test(deltas_are_joined_and_cut_again),
        cmocka_unit_test(headers_keep_their_form),
        cmocka_unit_test(what_cannot_be_inspected_is_omitted_and_counted),
        cmocka_unit_test(constants_meet_their_listed_surrogates),
        cmocka_unit_test(planted_values_go_from_any_nesting_once_and_for_all),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    redactor_free(redactor);
    return failed;
}
