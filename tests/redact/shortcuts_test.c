/* What redaction skips, because it has seen it before, must change nothing. */
#include "core/base/codec.h"
#include "core/base/utf8.h"
#include "redact/audit.h"
#include "tests/redact/redacting.h"

#define ONE_OF(seed, choices) (choices)[test_random(seed, COUNT_OF(choices))]

#define POLICY "Confirm each change before you make it, and offer no advice of your own. Stay polite. "

static const char *const scalars[] = {
    "\"" POLICY POLICY POLICY "Else call 415-555-0132, or write to okafor@desk.test or to Amelia Okafor.\"",
    "\"" POLICY POLICY POLICY "Returns go to 12 Larkspur Lane, TX 78750 Lisbon Novak.\"",
    "\"Amelia\"",
    "\"Amelia Okafor\"",
    "\"Lisbon\"",
    "78750",
    "null",
    "\"415-555-0132\"",
    "\"Nothing in this sentence is anybody's business but the shop's.\"",
    "\"Please ask okafor, who wrote from a.okafor@mail.test,\\nto call.\"",
    "\"{\\\"last_name\\\": \\\"Lisbon\\\"}\"",
    "\"iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==\"",
};
static const char *const keys[] = {"name",  "first_name", "city",     "content", "zip",
                                   "email", "product",    "customer", "data",    "audio",
                                   "value", "token",      "logprobs"};

/* Half of the objects are drawn from a few seeds, so that they come again under other keys and at other
 * depths. */
static void add_value(struct buffer *out, uint64_t *seed, unsigned depth)
{
    if (depth == 0) {
        buffer_add(out, slice_of(ONE_OF(seed, scalars)));
        return;
    }
    uint64_t common = 1 + test_random(seed, 6);
    seed = test_random(seed, 2) ? &common : seed;
    bool is_object = test_random(seed, 4);
    for (unsigned i = 0; i < 3; i++) {
        buffer_add(out, i ? S(",") : is_object ? S("{") : S("["));
        if (is_object)
            buffer_printf(out, "\"%s\":", ONE_OF(seed, keys));
        add_value(out, seed, (unsigned)test_random(seed, depth));
    }
    buffer_add(out, is_object ? S("}") : S("]"));
}

/* Requests that each repeat the one before, some of them cut off. */
static struct agent_case *conversation(uint64_t seed)
{
    struct agent_case *c = case_new();
    AUTO_BUFFER struct buffer history = {0};
    buffer_add(&history, S("{\"first\":true"));
    for (unsigned i = 0; i < 16; i++) {
        buffer_printf(&history, ",\"%s\":", ONE_OF(&seed, keys));
        add_value(&history, &seed, 1 + (unsigned)test_random(&seed, 3));
        int len = (int)(history.len - (test_random(&seed, 4) ? 0 : test_random(&seed, 40) % history.len));
        test_add_turn(c, arena_printf(&c->arena, "%.*s}", len, history.ptr).ptr, "ok");
    }
    return c;
}

static void assert_redacted_alike(const struct agent_case *a, const struct agent_case *b)
{
    assert_int_equal(a->surrogates.count, b->surrogates.count);
    for (size_t i = 0; i < a->turns.count; i++)
        assert_true(slice_equal(a->turns.items[i].request->body, b->turns.items[i].request->body));
}

/* A new redactor remembers nothing, and one with rules shares no brackets. */
TEST(a_seasoned_redactor_does_as_a_new_one_that_reads_everything)
{
    struct key key;
    key_from_secret(&key, S("a key for the tests alone"));
    struct rules *no_rules = rules_new();
    struct redactor *seasoned = redactor_new(&key);
    struct counters counted = redactor_counters(seasoned);
    uint64_t *expected = arena_array(test_arena(), uint64_t, counted.count);
    for (uint64_t seed = 1; seed <= 60; seed++) {
        AUTO_CASE struct agent_case *quick = conversation(seed);
        AUTO_CASE struct agent_case *plain = conversation(seed);
        struct redactor *fresh = redactor_new(&key);
        redactor_follow(fresh, no_rules);
        for (unsigned pass = 0; pass < 2; pass++) { /* the second with surrogates listed */
            redact_case(seasoned, quick);
            redact_case(fresh, plain);
            assert_redacted_alike(quick, plain);
        }
        for (size_t i = 0; i < counted.count; i++)
            assert_int_equal(counted.items[i].value, expected[i] += redactor_counters(fresh).items[i].value);
        redactor_free(fresh);
    }
    redactor_free(seasoned);
    rules_free(no_rules);
}

TEST(a_text_that_taught_nothing_in_one_case_gives_up_a_listed_name_in_another)
{
    struct redactor *r = redactor_new(&(struct key){0});
    AUTO_CASE struct agent_case *nameless = case_new();
    AUTO_CASE struct agent_case *named = case_new();
    struct turn *kept = test_add_turn(nameless, "the zorblat", "ok");
    test_add_turn(named, "{\"first_name\":\"Zorblat\"}", "ok");
    redact_case(r, nameless);
    redact_case(r, named);
    struct turn *later = test_add_turn(named, "the zorblat", "ok");
    redact_case(r, named);
    assert_text(kept->request->body, "the zorblat");
    assert_gone(later->request->body, "zorblat");
    redactor_free(r);
}

TEST(short_base64_is_read_whatever_character_it_starts_with)
{
    struct redactor *r = redactor_new(&(struct key){0});
    for (uint32_t first = '\t'; first < 0x20000; first += first < 0x100 ? 1 : 0x1000) {
        if (first < ' ' && !is_space((char)first))
            continue;
        AUTO_BUFFER struct buffer text = {0};
        AUTO_BUFFER struct buffer coded = {0};
        AUTO_BUFFER struct buffer redacted = {0};
        utf8_encode(&text, first);
        buffer_add(&text, S(" kofi@zq.io"));
        base64_encode(&coded, buffer_slice(&text));
        redact_text(r, buffer_slice(&coded), &redacted);
        if (slice_equal(buffer_slice(&redacted), buffer_slice(&coded)))
            fail_msg("missed after U+%04X", first);
    }
    redactor_free(r);
}

/* Whether "5550100" stands at `at` as whole words, with at most two joints in a row. */
static bool spells_the_number(struct slice text, size_t at)
{
    if (text.ptr[at] != '5' || (at && is_alnum(text.ptr[at - 1])))
        return false;
    for (const char *digit = "5550100"; *digit; digit++) {
        for (unsigned joints = 0; joints < 2 && at < text.len && strchr(" -", text.ptr[at]); joints++)
            at++;
        if (at == text.len || text.ptr[at++] != *digit)
            return false;
    }
    return at == text.len || !is_alnum(text.ptr[at]);
}

TEST(an_audit_finds_what_a_plain_search_does_whatever_it_saw_before)
{
    static const char *const pieces[] = {"555", "5 55", "5--5-5", "0100", "01", "00",
                                         " ",   "-",    "},",     ",",    "{",  "x"};
    AUTO(audit_free) struct audit audit = {0};
    audit_add(&audit, S("555-0100"), false);
    struct slice clean = S("");
    uint64_t seed = 1;
    unsigned found = 0;
    for (unsigned round = 0; round < 3000; round++) {
        int cut = (int)test_random(&seed, clean.len + 1);
        struct slice text = arena_printf(test_arena(), "%.*s%s%s%s", cut, clean.ptr, ONE_OF(&seed, pieces),
                                         ONE_OF(&seed, pieces), clean.ptr + cut);
        text = arena_copy(test_arena(), slice_head(text, 2500));
        bool expected = false;
        for (size_t at = 0; at < text.len; at++)
            expected |= spells_the_number(text, at);
        assert_int_equal(audit_finds(&audit, text), expected);
        found += expected;
        clean = expected ? clean : text;
    }
    assert_true(found > 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_seasoned_redactor_does_as_a_new_one_that_reads_everything),
        cmocka_unit_test(a_text_that_taught_nothing_in_one_case_gives_up_a_listed_name_in_another),
        cmocka_unit_test(short_base64_is_read_whatever_character_it_starts_with),
        cmocka_unit_test(an_audit_finds_what_a_plain_search_does_whatever_it_saw_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
