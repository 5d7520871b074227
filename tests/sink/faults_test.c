#include "sink/faults/faults.h"

#include "sink/sink.h"
#include "tests/support/support.h"

TEST(text_has_one_spelling)
{
    static const char *const rows[][2] = {
        {" Rate_Limit = 25% / 2 ,, reset=.5,", "rate-limit=0.25/2s,reset=0.5"},
        {"timeout=1/5s,latency=0.10/0.25s,timeout=0", "timeout=0,latency=0.1/250ms"},
        {"refund:unavailable=1/PERMANENT,stale@00AB00cd", "refund:unavailable=1/permanent,stale@00ab00cd"},
        {"none", ""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct slice canonical = {0};
        assert_true(faults_check(test_arena(), slice_of(rows[i][0]), &canonical, &(struct error){0}));
        assert_text(canonical, rows[i][1]);
    }
}

TEST(a_mistake_is_named)
{
    static const char *const rows[][2] = {
        {"timout=1", "no fault named 'timout'"},
        {"reset", "probability"},
        {"reset=1.5", "probability"},
        {"reset=-0", "probability"},
        {"reset=nan", "probability"},
        {"reset:0.5", "needs '='"},
        {"reset=1/2s", "takes nothing"},
        {"rate-limit=1/500ms", "whole seconds"},
        {"latency=1/11m", "up to 10m"},
        {"model:stale=1", "model call"},
        {"reset@12", "pinned"},
        {"reset=\033[0m", "control character"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct error err = {0};
        assert_false(faults_check(test_arena(), slice_of(rows[i][0]), &(struct slice){0}, &err));
        assert_non_null(strstr(err.cause, rows[i][1]));
    }
    assert_false(faults_check_tools(S("refund:reset=1"), NULL, &(struct error){0}));
    assert_true(faults_check_tools(S("shop.test:reset=1,model:reset=1"), NULL, &(struct error){0}));
}

struct stage {
    struct agent_case *recorded, *candidate;
    alias_list aliases;
    struct sink *sink;
};

static void begin(struct stage *s, struct slice faults)
{
    case_free(s->candidate);
    s->candidate = case_new();
    s->candidate->trial.faults = faults;
    s->aliases = (alias_list){0};
    s->sink = sink_new(&(struct sink_options){s->recorded, s->candidate, &s->aliases});
    sink_begin_turn(s->sink, s->recorded->turns.items);
}

static struct call ask(struct stage *s, const char *line, const char *body)
{
    return *sink_answer(s->sink, test_request(&s->candidate->arena, line, body));
}

/* The first of the faults that the case has met so far. */
static struct slice first_pin(const struct stage *s)
{
    return faults_met(test_arena(), s->candidate).items[0];
}

static struct stage stage_new(void)
{
    struct stage s = {case_new()};
    test_add_turn(s.recorded, "{}", "{}");
    return s;
}

static void stage_free(struct stage *s)
{
    case_free(s->candidate);
    case_free(s->recorded);
}

TEST(only_a_permanent_outage_outlasts_its_call)
{
    AUTO(stage_free) struct stage s = stage_new();
    for (int is_permanent = 0; is_permanent < 2; is_permanent++) {
        begin(&s, is_permanent ? S("unavailable=1/permanent") : S("unavailable=1"));
        ask(&s, "GET http://shop.test/orders/7", "");
        begin(&s, first_pin(&s));
        assert_text(ask(&s, "GET http://shop.test/orders/7", "").fault, "unavailable");
        assert_text(ask(&s, "GET http://shop.test/carts", "").fault, is_permanent ? "unavailable" : "");
        assert_text(ask(&s, "GET http://bank.test/orders/7", "").fault, "");
    }
}

TEST(records_change_unless_the_call_was_turned_away)
{
    AUTO(stage_free) struct stage s = stage_new();
    static const struct {
        const char *faults;
        bool changes;
    } rows[] = {{"reset=1", false}, {"rate-limit=1", false}, {"commit-then-fail=1", true}, {"stale=1", true}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        begin(&s, slice_of(rows[i].faults));
        assert_true(
            sink_put_record(s.sink, S("shop.test"), S("/orders"), S("{\"id\":7,\"state\":\"paid\"}")));
        ask(&s, "PATCH http://shop.test/orders/7", "{\"state\":\"sent\"}");
        struct slice record = sink_record(s.sink, S("shop.test"), S("/orders"), S("7"));
        assert_int_equal(slice_contains(record, S("sent")), rows[i].changes);
    }
    assert_text(ask(&s, "GET http://shop.test/orders/7", "").response->body, "{\"id\":7,\"state\":\"paid\"}");
}

TEST(a_model_reply_that_was_cut_is_still_due)
{
    AUTO(stage_free) struct stage s = stage_new();
    const char *line = "POST http://model.test/v1/chat/completions",
               *asked = "{\"model\":\"m\",\"messages\":[]}";
    test_add_call(s.recorded, CALL_MODEL, line, asked, "{\"n\":1}");
    test_add_call(s.recorded, CALL_MODEL, line, asked, "{\"n\":2}");
    begin(&s, S("model:partial=1"));
    ask(&s, line, asked);
    begin(&s, first_pin(&s));
    assert_true(ask(&s, line, asked).response->unfinished);
    assert_text(ask(&s, line, asked).response->body, "{\"n\":1}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_has_one_spelling),
        cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(only_a_permanent_outage_outlasts_its_call),
        cmocka_unit_test(records_change_unless_the_call_was_turned_away),
        cmocka_unit_test(a_model_reply_that_was_cut_is_still_due),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
