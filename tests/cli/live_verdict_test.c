#include "cli/case_text.h"
#include "cli/verdict_text.h"
#include "core/case/case_json.h"
#include "replay/verdict/verdict.h"
#include "sink/sink.h"
#include "tests/support/support.h"

#define REFUND "POST http://shop.test/refunds"
#define EMAIL "POST http://mail.test/send"
#define MODEL "POST http://model.test/v1/chat/completions"

struct pair {
    struct agent_case *recorded, *candidate;
    size_t lead_in_turns;
};

static void pair_free(struct pair *p)
{
    case_free(p->candidate);
    case_free(p->recorded);
}

#define PAIR(name) AUTO(pair_free) struct pair name = {case_new(), case_new()}

/* A turn in which the candidate's prompt is not production's. Returns the candidate's model call. */
static struct call *talk(struct pair *p, enum answerer answerer, const char *said, const char *says)
{
    test_add_turn(p->recorded, "{}", said);
    test_add_turn(p->candidate, "{}", says);
    test_add_call(p->recorded, CALL_MODEL, MODEL, "{\"system\":\"old\"}", "{}");
    struct call *call = test_add_call(p->candidate, CALL_MODEL, MODEL, "{\"system\":\"new\"}", "{}");
    call->answered_by = answerer;
    return call;
}

static void act(struct pair *p, const char *line, const char *recorded, const char *made)
{
    if (recorded)
        test_add_call(p->recorded, CALL_WRITE, line, recorded, "{}");
    if (made)
        test_add_call(p->candidate, CALL_WRITE, line, made, "{}");
}

static const struct verdict *judged(struct pair *p)
{
    p->candidate->verdict = arena_new(&p->candidate->arena, struct verdict);
    p->candidate->verdict->lead_in_turns = p->lead_in_turns;
    judge_case(p->recorded, p->candidate);
    return p->candidate->verdict;
}

static struct slice gist(const struct verdict *v)
{
    AUTO_BUFFER struct buffer out = {0};
    verdict_gist(&out, v);
    return buffer_move(&out, test_arena());
}

TEST(only_a_live_reply_tests_a_prompt)
{
    PAIR(p);
    talk(&p, ANSWERED_BY_RECORDING, "{}", "{}");
    assert_int_equal(judged(&p)->outcome, OUTCOME_INCONCLUSIVE);
    talk(&p, ANSWERED_BY_LIVE_MODEL, "{}", "{}");
    test_add_call(p.recorded, CALL_MODEL, MODEL, "{\"gone\":1}", "{}");
    assert_int_equal(judged(&p)->outcome, OUTCOME_INCONCLUSIVE);
    p.lead_in_turns = 1;
    assert_int_equal(judged(&p)->outcome, OUTCOME_SAME);
    test_add_call(p.candidate, CALL_MODEL, MODEL, "{\"guard\":1}", "{}")->answered_by = ANSWERED_BY_RECORDING;
    assert_int_equal(judged(&p)->outcome, OUTCOME_INCONCLUSIVE);
}

TEST(a_case_cut_off_is_inconclusive_even_if_the_turn_failed)
{
    static const char *const doubts[][2] = {
        {"live-cap", "cap"}, {"live-throttled", "throttled"}, {"live-unreachable", "reached"}};
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        PAIR(p);
        talk(&p, ANSWERED_BY_STAND_IN, "{}", "{}");
        p.candidate->turns.items[0].response->status = 500;
        assert_int_equal(judged(&p)->outcome, OUTCOME_ERROR);
        case_add_doubt(p.candidate, slice_of(doubts[i][0]));
        assert_int_equal(judged(&p)->outcome, OUTCOME_INCONCLUSIVE);
        assert_true(slice_contains(p.candidate->verdict->reason, slice_of(doubts[i][1])));
    }
    PAIR(p);
    talk(&p, ANSWERED_BY_STAND_IN, "{}", "{}");
    struct verdict *v = p.candidate->verdict = arena_new(&p.candidate->arena, struct verdict);
    v->outcome = OUTCOME_ERROR;
    list_push(&p.candidate->arena, &v->violations)->kind = S("hosted-tool");
    judge_case(p.recorded, p.candidate);
    assert_int_equal(v->outcome, OUTCOME_INCONCLUSIVE);
    assert_false(v->passed);
}

TEST(free_text_is_reworded_only_with_a_live_model)
{
    PAIR(p);
    struct call *model = talk(&p, ANSWERED_BY_LIVE_MODEL, "{}", "{}");
    size_t position = (size_t)(model - p.candidate->turns.items[0].calls.items);
    act(&p, EMAIL, "{\"text\":\"We have refunded $40 for order W12.\"}",
        "{\"text\":\"Order #W12: your $40.00 is on its way.\"}");
    assert_int_equal(judged(&p)->outcome, OUTCOME_REWORDED);
    assert_true(slice_starts_with(gist(p.candidate->verdict), S("wording of POST /send  text: ")));
    p.candidate->turns.items[0].calls.items[position].answered_by = ANSWERED_BY_RECORDING;
    assert_int_equal(judged(&p)->outcome, OUTCOME_CHANGED);
    talk(&p, ANSWERED_BY_LIVE_MODEL, "{}", "{}");
    assert_int_equal(judged(&p)->outcome, OUTCOME_CHANGED);
}

TEST(differences_after_another_question_are_its_consequences)
{
    PAIR(p);
    talk(&p, ANSWERED_BY_LIVE_MODEL, "{\"reply\":\"Hello. Which order?\"}",
         "{\"reply\":\"Hi! Which order is it?\"}");
    assert_int_equal(judged(&p)->diverged_at, 0);
    talk(&p, ANSWERED_BY_LIVE_MODEL, "{\"reply\":\"Shall I refund it?\"}",
         "{\"reply\":\"Would you like a voucher?\"}");
    talk(&p, ANSWERED_BY_LIVE_MODEL, "{}", "{}");
    act(&p, REFUND, "{}", NULL);
    const struct verdict *v = judged(&p);
    assert_int_equal(v->outcome, OUTCOME_CHANGED);
    assert_int_equal(v->diverged_at, 2);
    assert_true(v->differences.items[0].is_consequence);
    assert_text(gist(v), "diverged at turn 2, with 1 later difference as a consequence; reply to POST /chat  "
                         "reply: \"Shall I refund it?\" → \"Would you like a voucher?\"");
}

TEST(a_late_action_diverges_where_it_was_due)
{
    PAIR(p);
    talk(&p, ANSWERED_BY_RECORDING, "{}", "{}");
    act(&p, REFUND, "{}", NULL);
    talk(&p, ANSWERED_BY_RECORDING, "{}", "{}");
    act(&p, EMAIL, NULL, "{}");
    act(&p, REFUND, NULL, "{}");
    assert_text(gist(judged(&p)),
                "diverged at turn 1, with 1 later difference as a consequence; POST /refunds  turn: 1 → 2");
}

TEST(a_stored_run_shows_where_it_diverged)
{
    PAIR(p);
    talk(&p, ANSWERED_BY_LIVE_MODEL, "{\"reply\":\"It is 40.\"}", "{\"reply\":\"It is 45.\"}");
    act(&p, EMAIL, "[\"We will look into this for you\"]", "[\"Our team is looking into it\"]");
    talk(&p, ANSWERED_BY_LIVE_MODEL, "{}", "{}");
    act(&p, REFUND, "{}", NULL);
    judged(&p);
    p.candidate->id = S("a");
    AUTO_BUFFER struct buffer line = {0};
    case_write_json(&line, p.candidate, S(""));
    struct error err;
    AUTO_CASE struct agent_case *stored =
        case_from_json(json_parse(test_arena(), buffer_slice(&line), NULL), &err);
    assert_non_null(stored);
    char page[4096] = {0};
    FILE *to = fmemopen(page, sizeof(page) - 1, "w");
    assert_non_null(to);
    print_case(to, stored, false);
    fclose(to);
    assert_non_null(
        strstr(page, "diverged here: later turns were said to production, not to this agent\n\nturn 2"));
    assert_non_null(strstr(page, "\n  wording of POST /send"));
    assert_non_null(strstr(page, "of turn 1, where the conversation diverged:\n    missing POST /refunds"));
}

static enum answerer answerer_of(const char *recorded, const char *made, enum answerer model)
{
    PAIR(p);
    talk(&p, model, "{}", "{}");
    test_add_call(p.recorded, CALL_READ, recorded, "", "{\"found\":1}");
    struct sink *sink = sink_new(&(struct sink_options){p.recorded, p.candidate, &(alias_list){0}});
    sink_begin_turn(sink, &p.recorded->turns.items[0]);
    enum answerer answerer = sink_answer(sink, test_request(&p.candidate->arena, made, ""))->answered_by;
    assert_int_equal(judged(&p)->passed, model == ANSWERED_BY_LIVE_MODEL);
    act(&p, REFUND, "[1]", "[2]");
    assert_int_equal(judged(&p)->outcome,
                     answerer == ANSWERED_BY_RECORDING ? OUTCOME_CHANGED : OUTCOME_INCONCLUSIVE);
    return answerer;
}

#define FIND "GET http://shop.test/find"

TEST(a_live_model_may_word_a_read_otherwise)
{
    static const struct {
        const char *recorded, *made;
        enum answerer answerer;
    } reads[] = {
        {FIND "?q=red+shoes&limit=5", FIND "?limit=5&q=red+shoes", ANSWERED_BY_RECORDING},
        {FIND "?q=red+shoes", FIND "?q=+Red++Shoes", ANSWERED_BY_NEAR_RECORDING},
        {FIND "?q=shoes&limit=5", FIND "?q=shoes", ANSWERED_BY_NEAR_RECORDING},
        {FIND "?q=shoes", FIND "?q=shoes&in_stock=true", ANSWERED_BY_NEAR_RECORDING},
        {FIND "?q=red+shoes", FIND "?q=blue+shoes", ANSWERED_BY_STAND_IN},
        {FIND "?sku=aB", FIND "?sku=Ab", ANSWERED_BY_STAND_IN},
        {FIND "?q=shoes&order=7", FIND "?q=shoes", ANSWERED_BY_STAND_IN},
        {FIND "?user=mia", FIND, ANSWERED_BY_STAND_IN},
    };
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        if (answerer_of(reads[i].recorded, reads[i].made, ANSWERED_BY_LIVE_MODEL) != reads[i].answerer)
            fail_msg("wrong answerer for %s", reads[i].made);
    assert_int_equal(answerer_of(reads[1].recorded, reads[1].made, ANSWERED_BY_RECORDING),
                     ANSWERED_BY_STAND_IN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_live_reply_tests_a_prompt),
        cmocka_unit_test(a_case_cut_off_is_inconclusive_even_if_the_turn_failed),
        cmocka_unit_test(free_text_is_reworded_only_with_a_live_model),
        cmocka_unit_test(differences_after_another_question_are_its_consequences),
        cmocka_unit_test(a_late_action_diverges_where_it_was_due),
        cmocka_unit_test(a_stored_run_shows_where_it_diverged),
        cmocka_unit_test(a_live_model_may_word_a_read_otherwise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
