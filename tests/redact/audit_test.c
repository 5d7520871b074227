#include "redact/audit.h"
#include "tests/redact/redacting.h"

static bool finds(const char *value, const char *text)
{
    AUTO(audit_free) struct audit audit = {0};
    audit_add(&audit, slice_of(value), !strpbrk(value, "0123456789"));
    return audit_finds(&audit, slice_of(text));
}

TEST(a_value_is_found_however_it_is_escaped)
{
    static const char *const texts[] = {
        "AMELIA",        "x\\\\\\\\nAmelia", "\\u0041melia", "%2541melia",
        "/a%2Famelia_1", "&#65;m&#x65;lia",  "\\x41melia",   "“Amelia”",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (!finds("Amelia", texts[i]))
            fail_msg("missed in %s", texts[i]);
    assert_true(finds("Zoë", "q=Zo%C3%AB") && finds("Zoë", "Zo\\u00eb"));
    assert_true(finds("4111 1111 1111 1111", "card 4111-1111-1111-1111."));
    assert_true(finds("555-0100", "(415)5550100"));
}

TEST(only_whole_words_count)
{
    assert_false(finds("Mason", "masonry, stonemason, ma son"));
    assert_false(finds("78750", "787.50 and 178750"));
    assert_false(finds("555-0100", "[555,0100]"));
    assert_false(finds("Li", "<li>"));
}

TEST(what_is_kept_on_purpose_is_not_looked_for)
{
    AUTO(audit_free) struct audit audit = {0};
    audit_add(&audit, S("Austin"), true);
    audit_add(&audit, S("Amelia"), true);
    audit_allow(&audit, S("Austin, TX"));
    assert_false(audit_finds(&audit, S("to Austin")));
    assert_true(audit_finds(&audit, S("to Amelia")));
}

TEST(a_value_is_found_wherever_a_text_parts_from_a_clean_one)
{
    AUTO_BUFFER struct buffer clean = {0};
    while (clean.len < 5000)
        buffer_add(&clean, S("lorem amel "));
    for (size_t at = 0; at + 11 < clean.len; at += 11) {
        AUTO(audit_free) struct audit audit = {0};
        audit_add(&audit, S("Amelia"), true);
        assert_false(audit_finds(&audit, buffer_slice(&clean)));
        assert_true(audit_finds(&audit, arena_printf(&audit.arena, "%.*sia", (int)at + 10, clean.ptr)));
    }
}

TEST(a_value_is_found_across_the_deltas_of_a_stream)
{
    AUTO(audit_free) struct audit audit = {0};
    audit_add(&audit, S("Amelia"), true);
    struct message *m =
        test_response(test_arena(), 200,
                      "data: {\"delta\":{\"text\":\"Ame\"}}\n\ndata: {\"delta\":{\"text\":\"lia\"}}\n\n");
    message_add_header(test_arena(), m, S("content-type"), S("text/event-stream"));
    assert_false(audit_finds(&audit, m->body));
    assert_true(audit_finds_in_stream(&audit, m));
}

/* No container reads "%u0041", so only the last pass stands between this name and the file. */
TEST(what_the_first_pass_missed_is_left_out_and_counted)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, "{\"first_name\":\"Amelia\"}", "[\"%u0041melia\"]");
    struct call *call = test_add_call(c, CALL_READ, "GET http://shop.test/%u0041melia", "", "fine");
    assert_int_equal(redact_counting(c, "raw_value_remained"), 2);
    assert_text(turn->response->body, "");
    assert_text(turn->response->omitted, OMITTED_RESIDUE);
    assert_gone(call->request->target, "melia");
    assert_text(call->response->body, "fine");
}

TEST(a_name_that_stays_as_a_word_or_a_town_costs_no_body)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{\"first_name\":\"Will\",\"last_name\":\"Austin\"}",
                  "{\"city\":\"Austin\",\"reply\":\"We will call.\"}");
    assert_int_equal(redact_counting(c, "raw_value_remained"), 0);
}

TEST(a_signature_that_spells_a_name_by_chance_costs_no_body)
{
    AUTO_CASE struct agent_case *c = case_new();
    const char *reply = "{\"signature\":\"EqQBCkgIARABGAIiQL2nH8x9vXk3mZp0c7RtYw4uJd6sFh1oVb5eNa8gKi/Anna+"
                        "Tq7Wz3yUr9xPl2mCv6nBd0sGf4hJk8oEi1uAw5tRy7pLz3xMc9vNb2qSd6fHg0jKl4eO\"}";
    struct turn *turn = test_add_turn(c, "{\"first_name\":\"Anna\"}", reply);
    assert_int_equal(redact_counting(c, "raw_value_remained"), 0);
    assert_text(turn->response->body, reply);
    assert_gone(turn->request->body, "anna");
}

TEST(a_name_that_stays_as_a_street_word_costs_no_body)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct turn *turn = test_add_turn(c, "{\"last_name\":\"Lane\"}", "{\"street\":\"12 Larkspur Lane\"}");
    assert_int_equal(redact_counting(c, "raw_value_remained"), 0);
    assert_true(slice_ends_with(field(turn->response->body, "street"), S(" Lane")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_found_however_it_is_escaped),
        cmocka_unit_test(only_whole_words_count),
        cmocka_unit_test(what_is_kept_on_purpose_is_not_looked_for),
        cmocka_unit_test(a_value_is_found_wherever_a_text_parts_from_a_clean_one),
        cmocka_unit_test(a_value_is_found_across_the_deltas_of_a_stream),
        cmocka_unit_test(what_the_first_pass_missed_is_left_out_and_counted),
        cmocka_unit_test(a_name_that_stays_as_a_word_or_a_town_costs_no_body),
        cmocka_unit_test(a_signature_that_spells_a_name_by_chance_costs_no_body),
        cmocka_unit_test(a_name_that_stays_as_a_street_word_costs_no_body),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
