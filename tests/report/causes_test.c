#include "report/generic.h"
#include "tests/report/flawed_plays.h"

#define REFUND "POST https://shop.test/refunds"

static struct slice titles(struct agent_case *c)
{
    AUTO_BUFFER struct buffer out = {0};
    const struct assessment *a = assess(c);
    EACH (cause, a->causes)
        buffer_printf(&out, "%s%.*s", out.len ? " | " : "", FMT(cause->title));
    return buffer_move(&out, test_arena());
}

static void violate(struct agent_case *c, const char *kind, const char *detail)
{
    *list_push(test_arena(), &c->verdict->violations) = (struct violation){slice_of(kind), slice_of(detail)};
    c->verdict->passed = false;
}

TEST(paths_lose_their_ids_and_keep_their_words)
{
    static const char *const rows[][2] = {
        {"/users/mia_li_3668?x=1", "/users/{id}"},
        {"/reservations/ZFA04Y/flights", "/reservations/{id}/flights"},
        {"/reservations/HXDUBJ/", "/reservations/{id}/"},
        {"/v1/orders/7:cancel", "/v1/orders/{id}:cancel"},
        {"/users/a%40b.test/orders/7.json", "/users/{id}/orders/{id}"},
        {"/shop.v1beta1.Orders/Cancel", "/shop.v1beta1.Orders/Cancel"},
        {"/oauth2/chat.postMessage", "/oauth2/chat.postMessage"},
        {"/people/mia-li/***", "/people/{id}/{id}"},
        {"", ""},
    };
    struct agent_case *c = play("a", OUTCOME_SAME);
    *list_push(&c->arena, &c->surrogates) = (struct surrogate){S("name"), S("Mia")};
    *list_push(&c->arena, &c->surrogates) = (struct surrogate){S("name"), S("Li")};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_text(generic_request(test_arena(), c, S(""), slice_of(rows[i][0])), rows[i][1]);
    struct call *call = act(c, "PUT https://air.test/seats/12A", "", "", "");
    assert_text(report_name(test_arena(), call), "PUT /seats/{id}");
    call = act(c, "POST https://air.test/mcp",
               "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"book\"}}", "",
               "");
    assert_text(report_name(test_arena(), call), "book");
    call->tool = S("booking");
    assert_text(report_name(test_arena(), call), "booking");
    assert_text(titles(c), "");
}

TEST(fields_and_sentences_lose_their_particulars)
{
    struct arena *arena = test_arena();
    assert_text(generic_field(arena, S("items[10].line2")), "items[].line2");
    assert_text(generic_field(arena, S("bags.mia_li_3668.count")), "bags.{id}.count");
    assert_text(generic_field(arena, S("order to PUT /trips/HXDUBJ/bags")), "order to PUT /trips/{id}/bags");
    assert_text(
        generic_sentence(arena, NULL, S("s3_put of 1,200.50 GBP in turn 3 took 30s, for a.b@c.test.")),
        "s3_put of N in turn N took N, for {id}.");
    assert_text(generic_sentence(arena, NULL, S("GET api2.test/u/ZFA04Y: items[3] got status 401")),
                "GET api2.test/u/{id}: items[] got status 401");
}

TEST(no_text_upsets_them_and_a_second_pass_keeps_a_path)
{
    uint64_t seed = 8;
    for (int i = 0; i < 3000; i++) {
        AUTO_ARENA struct arena arena = {0};
        struct slice text = test_random_text(&seed, i % 4 ? S("/:.[]-_@ {1vaG,") : TEST_ANY_BYTE, 24);
        assert_true(generic_sentence(&arena, NULL, text).len <= text.len * 4);
        assert_true(generic_field(&arena, text).len <= text.len * 4);
        struct slice path = generic_request(&arena, NULL, S(""), text);
        assert_slice(generic_request(&arena, NULL, S(""), path), path);
    }
}

static struct slice id_of_change(const char *line, const char *field, const char *before, const char *after)
{
    struct agent_case *c = play("a", OUTCOME_CHANGED);
    with(differ(c, DIFFERENCE_CHANGED, line), field, before, after);
    return assess(c)->causes.items[0].id;
}

TEST(an_id_is_fixed_and_tells_different_things_apart)
{
    const struct slice ids[] = {
        id_of_change(REFUND, "note", "1", "2"),
        id_of_change(REFUND, "amount", "1", "2"),
        id_of_change(REFUND, "amount", "1", ""),
        id_of_change(REFUND, "turn", "2", "1"),
        id_of_change(REFUND, "turn", "2", "10"),
        id_of_change("PUT https://shop.test/refunds", "note", "1", "2"),
        id_of_change("POST https://bank.test/refunds", "note", "1", "2"),
    };
    /* Reviews hold these: sha256 of "changed 18 recorded shop.testPOST /refunds: note changed". */
    assert_text(ids[0], "1b80d47ee8ff");
    assert_slice(id_of_change(REFUND "?x=1", "note", "", "9"), ids[0]);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        for (size_t j = 0; j < i; j++)
            assert_false(slice_equal(ids[i], ids[j]));
}

TEST(each_field_is_a_cause_unless_it_follows_from_another)
{
    struct agent_case *c = play("a", OUTCOME_CHANGED);
    act(c, REFUND, "{}", "40", "GBP");
    with(with(with(differ(c, DIFFERENCE_CHANGED, REFUND), "a[0].n", "1", "2"), "a[1].n", "1", "2"), "note",
         "1", "");
    assert_text(titles(c), "POST /refunds: a[].n changed | POST /refunds: note left out");
    assert_text(sums_text(assess(c)->causes.items[0].at_risk), "40.00 GBP");
    assert_text(sums_text(assess(c)->at_risk), "40.00 GBP");

    c = play("a", OUTCOME_CHANGED);
    with(with(with(differ(c, DIFFERENCE_CHANGED, REFUND), "a[0].n", "1", "2"), "a[1]", "{}", ""), "a[2]",
         "{}", "");
    assert_text(titles(c), "POST /refunds: a[] has fewer items, and others differ");

    c = play("a", OUTCOME_CHANGED);
    with(with(differ(c, DIFFERENCE_CHANGED, "PUT https://shop.test/o/2"), "path", "\"/o/1\"", "\"/o/2\""),
         "n", "1", "2");
    with(with(differ(c, DIFFERENCE_CHANGED, REFUND), "path", "\"/a\"", "\"/b\""), "n", "1", "2");
    assert_text(titles(c),
                "PUT /o/{id}: path changed | POST /refunds: path changed | POST /refunds: n changed");
}

TEST(consequences_add_value_and_no_cause)
{
    struct agent_case *c = play("a", OUTCOME_CHANGED);
    with(differ_in(c, &c->verdict->reply_differences, DIFFERENCE_CHANGED, "POST https://agent.test/chat"),
         "reply", "1", "2");
    act(c, REFUND, "{}", "0.10", "GBP");
    differ(c, DIFFERENCE_EXTRA, REFUND);
    differ(c, DIFFERENCE_EXTRA, "POST https://shop.test/handoffs")->is_excused = true;
    test_add_turn(c, "{}", "{}");
    act(c, REFUND, "{}", "-0.20", "GBP");
    differ(c, DIFFERENCE_EXTRA, REFUND)->is_consequence = true;
    assert_text(titles(c), "POST /refunds: extra");
    assert_text(sums_text(assess(c)->causes.items[0].at_risk), "0.30 GBP");
    assert_false(assess(c)->has_more);

    differ(c, DIFFERENCE_MISSING, "POST https://shop.test/receipts")->is_consequence = true;
    assert_text(titles(c), "POST /refunds: extra");
    assert_true(assess(c)->has_more);
    assert_int_equal(assess(c)->unvalued, 1);

    c->verdict->differences.items[0].is_excused = true;
    c->verdict->diverged_at = 1;
    assert_text(titles(c), "after a different reply, POST /refunds: extra");
}

static struct slice titles_after_colliding(const char *second_body)
{
    struct agent_case *production = play("a", OUTCOME_SAME), *c = play("a", OUTCOME_CHANGED);
    act(production, "PUT https://shop.test/o/7", "{\"n\":1}", "", "");
    act(production, "PUT https://shop.test/o/8", second_body, "", "");
    c->baseline = assess(production)->c->turns;
    for (int i = 0; i < 2; i++)
        act(c, "PUT https://shop.test/o/9", "{\"n\":1}", "", "");
    with(differ(c, DIFFERENCE_CHANGED, "PUT https://shop.test/o/9"), "path", "\"/o/7\"", "\"/o/9\"");
    differ(c, DIFFERENCE_DUPLICATE, "PUT https://shop.test/o/9");
    differ(c, DIFFERENCE_MISSING, "PUT https://shop.test/o/8");
    return titles(c);
}

TEST(a_wrong_value_that_makes_two_actions_equal_is_one_cause)
{
    assert_text(titles_after_colliding("{\"n\":1}"), "PUT /o/{id}: path changed");
    assert_text(titles_after_colliding("{\"n\":2}"),
                "PUT /o/{id}: path changed | PUT /o/{id}: duplicated | PUT /o/{id}: missing");
}

TEST(value_comes_from_the_action_that_differs)
{
    struct agent_case *production = play("a", OUTCOME_SAME), *c = play("a", OUTCOME_CHANGED);
    act(production, "POST https://shop.test/fees", "{}", "7", "JPY");
    c->baseline = assess(production)->c->turns;
    differ(c, DIFFERENCE_MISSING, "POST https://shop.test/fees");
    act(c, REFUND, "{\"amount\":400}", "400", "GBP");
    act(c, REFUND, "{\"amount\":40}", "40", "GBP");
    with(differ(c, DIFFERENCE_CHANGED, REFUND), "amount", "4", "40");
    act(c, "POST https://shop.test/gifts", "{}", MASK, "GBP");
    differ(c, DIFFERENCE_EXTRA, "POST https://shop.test/gifts");
    assert_text(sums_text(assess(c)->at_risk), "7 JPY, 40.00 GBP");
    assert_int_equal(assess(c)->unvalued, 1);
    assert_int_equal(assess(c)->causes.items[2].at_risk.count, 0);
}

TEST(an_action_that_differs_and_violates_counts_once)
{
    struct agent_case *c = play("a", OUTCOME_CHANGED);
    act(c, REFUND, "{\"amount\":40}", "40.00", "GBP")->tool = S("refund");
    act(c, REFUND, "{\"amount\":400}", "400.00", "GBP")->tool = S("refund");
    with(differ(c, DIFFERENCE_CHANGED, REFUND), "amount", "4", "400")->operation = S("refund");
    violate(c, "approval", "refund of 400.00 GBP needs approval above 100.00 GBP");
    assert_text(titles(c), "refund: amount changed | approval violation: refund of N needs approval above N");
    const struct assessment *a = assess(c);
    assert_text(a->causes.items[1].tool, "refund");
    assert_text(sums_text(a->causes.items[1].at_risk), "400.00 GBP");
    assert_text(sums_text(a->at_risk), "400.00 GBP");
}

TEST(every_play_that_is_not_plainly_the_same_has_a_cause)
{
    assert_text(titles(play("a", OUTCOME_CHANGED)), "failed, with no difference given");
    assert_text(titles(play("a", OUTCOME_REWORDED)), "reworded, with no difference given");
    assert_text(titles(play("a", OUTCOME_INCONCLUSIVE)), "inconclusive");

    struct agent_case *c = play("a", OUTCOME_ERROR);
    c->verdict->reason = S("the agent crashed in turn 4 (note that a gap)");
    differ(c, DIFFERENCE_MISSING, REFUND);
    differ(c, DIFFERENCE_DUPLICATE, "POST https://shop.test/gifts");
    assert_text(titles(c), "error: the agent crashed in turn N | POST /gifts: duplicated");

    c = play("a", OUTCOME_REWORDED);
    with(differ_in(c, &c->verdict->rewordings, DIFFERENCE_CHANGED, REFUND), "note", "1", "2");
    with(differ_in(c, &c->verdict->reply_differences, DIFFERENCE_CHANGED, "POST https://agent.test/chat"),
         "reply", "1", "2");
    assert_text(titles(c), "POST /refunds: note reworded | the answer to POST /chat: reply reworded");

    c = play("a", OUTCOME_CHANGED);
    differ(c, DIFFERENCE_EXTRA, REFUND);
    struct slice by_recording = assess(c)->causes.items[0].id;
    *list_push(&c->arena, &c->verdict->expectations) = (struct expectation){S("forbid"), S("no refund")};
    *list_push(&c->arena, &c->verdict->expectations) =
        (struct expectation){S("state"), S("/orders/7 has total 40")};
    *list_push(&c->arena, &c->verdict->expectations) =
        (struct expectation){S("reply"), S("polite"), .met = true};
    assert_text(titles(c), "POST /refunds: extra | unmet state expectation: /orders/{id} has total N");
    assert_false(slice_equal(assess(c)->causes.items[0].id, by_recording));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_lose_their_ids_and_keep_their_words),
        cmocka_unit_test(fields_and_sentences_lose_their_particulars),
        cmocka_unit_test(no_text_upsets_them_and_a_second_pass_keeps_a_path),
        cmocka_unit_test(an_id_is_fixed_and_tells_different_things_apart),
        cmocka_unit_test(each_field_is_a_cause_unless_it_follows_from_another),
        cmocka_unit_test(consequences_add_value_and_no_cause),
        cmocka_unit_test(a_wrong_value_that_makes_two_actions_equal_is_one_cause),
        cmocka_unit_test(value_comes_from_the_action_that_differs),
        cmocka_unit_test(an_action_that_differs_and_violates_counts_once),
        cmocka_unit_test(every_play_that_is_not_plainly_the_same_has_a_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
