#include "replay/user/voice.h"
#include "tests/support/support.h"

#define FACTS \
    "opening: Hi\n" \
    "facts: {order: {value: 7, asked_by: [order number, 注文], say: 'It is {order}.'}, post_code: N1}\n"
#define BYE "{if_said: bye, end: true}"

static const struct user_script *read_script(struct arena *arena, const char *text, struct error *err)
{
    const struct yaml *root = yaml_parse(arena, "f", slice_of(text), err);
    assert_non_null(root);
    return user_script_read(&(struct settings){arena, "f"}, root, err);
}

/* The user's lines, and then what was not met. Both `replies` and the result are parted by bars. */
static const char *talk(struct agent_case *c, const char *text, uint64_t seed, const char *replies)
{
    struct error err;
    const struct user_script *script = read_script(&c->arena, text, &err);
    assert_non_null(script);
    struct user *user = user_new(&c->arena, script, seed);
    AUTO_BUFFER struct buffer out = {0};
    struct heard heard = {0};
    struct slice rest = slice_of(replies);
    for (struct user_line line; user_answer(user, &heard, &line); heard.words = slice_cut(&rest, '|'))
        buffer_printf(&out, "%.*s|", FMT(line.words));
    c->verdict = arena_new(&c->arena, struct verdict);
    user_report(user, false, c);
    EACH (unmet, c->verdict->expectations)
        buffer_add(&out, unmet->detail);
    return arena_copy(&c->arena, buffer_slice(&out)).ptr;
}

static void follows_its_script(void **state UNUSED)
{
    static const struct {
        const char *script, *replies, *said;
    } rows[] = {
        {FACTS "always: " BYE, "Your ORDER\n number, and post-code?|ご注文は|Bye!",
         "Hi|It is 7. N1|It is 7.|"},
        {FACTS "fallback: Eh\npatience: 1\nalways: " BYE, "reorder numbers|goodbye",
         "Hi|Eh|the user did not understand the agent, and ran out of patience after turn 2"},
        {FACTS "max_turns: 2\nalways: " BYE, "post code|post code",
         "Hi|N1|the user ran out of turns after turn 2"},
        {FACTS "max_turns: 2\nalways: " BYE, "post code|bye", "Hi|N1|"},
        {FACTS "confirm: {asked_by: shall I}\nalways: " BYE, "Shall I?|bye", "Hi|Yes.|"},
        {FACTS "always: [" BYE ", {after_turns: 2, change: {order: 8}}]",
         "order number|order number|order number|bye", "Hi|It is 7.|It is 8.|It is 8.|"},
        {FACTS "always: {if_said: [refund*], unless_said: can't, say: Ta, end: true}",
         "I can’t refund without an order number|Refunded", "Hi|It is 7.|Ta|"},
        {FACTS "states: {a: [{say: Well, go: b}], b: " BYE "}", "post code|what|bye", "Hi|N1|Well|"},
        {FACTS "states: {a: " BYE ", b: }", "bye", "Hi|the talk never got there"},
        {FACTS "must_reach: []\nstates: {a: " BYE ", b: }", "bye", "Hi|"},
        {FACTS "fallback: Eh\nalways: " BYE "\nstates: {a: {go: b}, b: {go: a}}", "what|bye", "Hi|Eh|"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_CASE struct agent_case *c = case_new();
        assert_string_equal(talk(c, rows[i].script, 0, rows[i].replies), rows[i].said);
    }
}

static void the_seed_picks_among_alternatives(void **state UNUSED)
{
    AUTO_CASE struct agent_case *c = case_new();
    const char *script = "opening: [a, b]\nalways: " BYE;
    size_t firsts = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        const char *said = talk(c, script, seed, "bye");
        assert_string_equal(said, talk(c, script, seed, "bye"));
        firsts += said[0] == 'a';
    }
    assert_in_range(firsts, 30, 70);
}

static void warns_of_a_change_of_mind_that_never_came(void **state UNUSED)
{
    AUTO_CASE struct agent_case *c = case_new();
    talk(c, FACTS "always: [" BYE ", {after_turns: 5, change: {order: 8}}]", 0, "bye");
    assert_int_equal(c->verdict->warnings.count, 1);
}

static void refuses_a_script_that_cannot_work(void **state UNUSED)
{
    static const char *const rows[][2] = {
        {"always: " BYE, "nothing to open with"},
        {"opening: Hi", "has no end"},
        {"opening: 'Order {n}'", "no fact"},
        {FACTS "always: {go: b}", "no such state"},
        {FACTS "must_reach: b", "no such state"},
        {FACTS "always: {change: {n: 1}}", "no such fact"},
        {FACTS "always: {if_said: bye}", "does nothing"},
        {FACTS "always: {if_said: '!', end: true}", "no word"},
        {FACTS "max_turns: 201", "1 to 200"},
        {FACTS "voice: {url: 'http://a.test'}", "voice"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_ARENA struct arena arena = {0};
        struct error err;
        assert_null(read_script(&arena, rows[i][0], &err));
        assert_non_null(strstr(err.cause, rows[i][1]));
    }
}

static void a_voice_keeps_facts_and_numbers(void **state UNUSED)
{
    struct slice facts[] = {S("7"), S("Ana")};
    struct user_line line = {S("Ana here: order 7, for 40."), {facts, COUNT_OF(facts)}};
    assert_null(voice_objection(&line, S("40 for order 7. I'm Ana!")));
    static const char *const spoiled[] = {"",
                                          "Ana, order 17, 40",
                                          "Ana, order 7, 40.50",
                                          "Anna, order 7, 40",
                                          "Ana, order 7",
                                          "Ana, orders 7 and 8, 40"};
    for (size_t i = 0; i < COUNT_OF(spoiled); i++)
        assert_non_null(voice_objection(&line, slice_of(spoiled[i])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_its_script),
        cmocka_unit_test(the_seed_picks_among_alternatives),
        cmocka_unit_test(warns_of_a_change_of_mind_that_never_came),
        cmocka_unit_test(refuses_a_script_that_cannot_work),
        cmocka_unit_test(a_voice_keeps_facts_and_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
