/* Records that come from a recording. */
#include "tests/sink/state/shop.h"

#define OPEN "{\"id\":7, \"status\":\"open\", \"note\":\"\"}"
#define CANCELLED "{\"id\":7, \"status\":\"cancelled\", \"note\":\"\"}"
#define OTHER "{\"id\":8, \"status\":\"open\", \"note\":\"\"}"

static void record_cancellation(struct shop *s)
{
    shop_record(s, "GET /orders/7", "", OPEN);
    shop_record(s, "GET /orders", "", "{\"orders\":[" OPEN ", " OTHER "],\"total\":2}");
    shop_record(s, "POST /orders/7/cancel", "", "{\"ok\":true}");
    shop_record(s, "GET /orders/7", "", CANCELLED);
    shop_begin_case(s);
}

TEST(an_unchanged_agent_gets_the_recording_and_each_case_starts_clean)
{
    SHOP(s);
    record_cancellation(&s);
    for (int round = 0; round < 2; round++, shop_begin_case(&s)) {
        assert_answer(&s, "GET /orders/7", "", OPEN, RECORDING);
        assert_answer(&s, "GET /orders/7", "", OPEN, RECORDING);
        assert_answer(&s, "POST /orders/7/cancel", "", "{\"ok\":true}", RECORDING);
        assert_answer(&s, "GET /orders/7", "", CANCELLED, RECORDING);
        assert_int_equal(s.last.response->headers.count, 1);
        assert_int_equal(s.candidate->records.count, 1);
        assert_text(s.candidate->records.items[0].before, OPEN);
        assert_text(s.candidate->records.items[0].after, CANCELLED);
        shop_ask(&s, "DELETE /orders/7", "");
    }
}

TEST(an_extra_write_shows_only_where_it_touched)
{
    SHOP(s);
    shop_record(&s, "GET /orders/9", "", "{\"id\":9}");
    record_cancellation(&s);
    shop_ask(&s, "PATCH /orders/7", "{\"note\":\"late\"}");
    assert_answer(&s, "GET /orders/7", "", "{\"id\":7, \"status\":\"open\", \"note\":\"late\"}", STATE);
    assert_answer(&s, "GET /orders/9", "", "{\"id\":9}", RECORDING);
    assert_answer(&s, "GET /orders/8", "", OTHER, STATE);
    shop_ask(&s, "POST /orders/7/cancel", "");
    assert_answer(&s, "GET /orders/7", "", "{\"id\":7, \"status\":\"cancelled\", \"note\":\"late\"}", STATE);
    shop_ask(&s, "GET /orders/404", "");
    assert_int_equal(s.last.answered_by, ANSWERED_BY_STAND_IN);
}

TEST(a_recorded_write_to_a_deleted_record_fails)
{
    SHOP(s);
    record_cancellation(&s);
    shop_ask(&s, "DELETE /orders/7", "");
    assert_int_equal(shop_status(&s, "POST /orders/7/cancel", ""), 404);
    assert_false(sink_awaits_actions(s.sink));
    assert_int_equal(shop_status(&s, "GET /orders/7", ""), 404);
    assert_int_equal(shop_status(&s, "GET /orders/7/notes", ""), 404);
    assert_answer(&s, "GET /orders", "", "{\"orders\":[" OTHER "],\"total\":1}", STATE);
    assert_text(s.candidate->records.items[0].after, "");
}

TEST(a_verb_does_what_it_did_in_production_or_is_not_known)
{
    SHOP(s);
    record_cancellation(&s);
    shop_ask(&s, "POST /orders/8/cancel", "");
    assert_answer(&s, "GET /orders?status=cancelled", "",
                  "{\"orders\":[{\"id\":8, \"status\":\"cancelled\", \"note\":\"\"}],\"total\":1}", STATE);
    shop_ask(&s, "POST /orders/7/shuffle", "");
    assert_answer(&s, "GET /orders/7", "", OPEN, STAND_IN);
    assert_text(sink_record(s.sink, S("shop.test"), S("/orders"), S("7")), "null");
}

TEST(a_write_that_is_left_out_never_shows)
{
    SHOP(s);
    const char *both = "{\"id\":7,\"a\":1,\"b\":1}";
    shop_record(&s, "GET /orders/7", "", "{\"id\":7,\"a\":0,\"b\":0}");
    shop_record(&s, "PATCH /orders/7", "{\"a\":1}", "{\"id\":7,\"a\":1,\"b\":0}");
    shop_record(&s, "PATCH /orders/7", "{\"b\":1}", both);
    shop_record(&s, "GET /orders/7", "", both);
    shop_record(&s, "POST /orders", "{}", "{\"id\":8,\"a\":0}");
    shop_record(&s, "GET /orders/8", "", "{\"id\":8,\"a\":0}");
    shop_begin_case(&s);
    /* The other may be on its way. */
    assert_answer(&s, "PATCH /orders/7", "{\"b\":1}", both, RECORDING);
    assert_answer(&s, "GET /orders/7", "", "{\"id\":7,\"a\":0,\"b\":1}", STATE);
    assert_int_equal(shop_status(&s, "GET /orders/8", ""), 404);
    assert_answer(&s, "PATCH /orders/7", "{\"a\":1}", "{\"id\":7,\"a\":1,\"b\":0}", RECORDING);
    assert_answer(&s, "GET /orders/7", "", both, RECORDING);
    assert_text(s.candidate->records.items[0].after, both);
}

TEST(a_changed_creation_keeps_its_id_and_what_happened_to_it_later)
{
    SHOP(s);
    shop_record(&s, "POST /refunds", "{\"amount\":40}",
                "{\"data\":{\"id\":\"re_17\",\"amount\":40,\"status\":\"pending\"}}");
    shop_record(&s, "GET /refunds/re_17", "",
                "{\"data\":{\"id\":\"re_17\",\"amount\":40,\"status\":\"paid\"}}");
    shop_begin_case(&s);
    shop_ask(&s, "POST /refunds", "amount=45&metadata[order]=7");
    assert_answer(
        &s, "GET /refunds/re_17", "",
        "{\"data\":{\"id\":\"re_17\",\"amount\":45,\"status\":\"paid\",\"metadata\":{\"order\":\"7\"}}}",
        STATE);
    shop_ask(&s, "POST /refunds", "amount=5");
    const char *second = shop_field(&s, "data.id").ptr;
    assert_true(strlen(second) == 5 && strncmp(second, "re_", 3) == 0 && strcmp(second, "re_17") != 0);
    shop_ask(&s, text_of("GET /refunds/%s", second), "");
    assert_text(shop_field(&s, "data.amount"), "5");
    assert_text(s.candidate->records.items[1].before, "");
}

TEST(recorded_pages_are_cut_anew_only_if_all_were_seen)
{
    SHOP(s);
    shop_record(&s, "GET /orders?limit=2", "", "{\"data\":[{\"id\":1},{\"id\":2}],\"next_cursor\":\"abc\"}");
    shop_begin_case(&s);
    shop_ask(&s, "DELETE /orders/1", "");
    assert_answer(&s, "GET /orders?limit=2", "", "{\"data\":[{\"id\":2}],\"next_cursor\":\"abc\"}", STATE);
    assert_answer(&s, "GET /orders?limit=9", "", "{\"data\":[{\"id\":2}],\"next_cursor\":null}", STAND_IN);
    shop_record(&s, "GET /orders?limit=2&cursor=abc", "",
                "{\"data\":[{\"id\":3},{\"id\":4}],\"next_cursor\":null}");
    shop_begin_case(&s);
    shop_ask(&s, "DELETE /orders/1", "");
    assert_answer(&s, "GET /orders?limit=2", "", "{\"data\":[{\"id\":2},{\"id\":3}],\"next_cursor\":\"3\"}",
                  STATE);
    assert_answer(&s, "GET /orders?limit=2&cursor=3", "", "{\"data\":[{\"id\":4}],\"next_cursor\":null}",
                  STATE);
}

static int put_if_match(struct shop *s, const char *etag, const char *body)
{
    s->header = (struct header){S("if-match"), slice_of(etag)};
    return shop_status(s, "PUT /orders/7", body);
}

TEST(recorded_etags_hold)
{
    SHOP(s);
    struct arena *arena = &s.recorded->arena;
    message_add_header(arena, shop_record(&s, "GET /orders/7", "", OPEN)->response, S("ETag"), S("\"v1\""));
    struct call *put = shop_record(&s, "PUT /orders/7", CANCELLED, CANCELLED);
    message_add_header(arena, put->request, S("If-Match"), S("\"v1\""));
    message_add_header(arena, put->response, S("ETag"), S("\"v2\""));
    shop_begin_case(&s);
    s.header = (struct header){S("if-none-match"), S("W/\"v1\"")};
    assert_int_equal(shop_status(&s, "GET /orders/7", ""), 304);
    assert_int_equal(put_if_match(&s, "\"v0\"", CANCELLED), 412);
    assert_int_equal(s.candidate->records.count, 0);
    assert_int_equal(put_if_match(&s, "\"v1\"", CANCELLED), 200);
    assert_int_equal(s.last.answered_by, ANSWERED_BY_RECORDING);
    assert_int_equal(put_if_match(&s, "\"v1\"", OPEN), 412);
    assert_int_equal(put_if_match(&s, "\"v2\"", OPEN), 200);
    shop_begin_case(&s);
    shop_ask(&s, "PATCH /orders/7", "{\"note\":\"first\"}");
    assert_int_equal(put_if_match(&s, "\"v1\"", CANCELLED), 412);
}

TEST(a_change_to_a_record_never_read_is_a_guess)
{
    SHOP(s);
    record_cancellation(&s);
    shop_ask(&s, "PATCH /orders/55", "{\"note\":\"x\"}");
    assert_answer(&s, "GET /orders/55", "", "{\"id\":55, \"status\":\"open\", \"note\":\"x\"}", STAND_IN);
    assert_text(s.candidate->records.items[0].before, "null");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_unchanged_agent_gets_the_recording_and_each_case_starts_clean),
        cmocka_unit_test(an_extra_write_shows_only_where_it_touched),
        cmocka_unit_test(a_recorded_write_to_a_deleted_record_fails),
        cmocka_unit_test(a_verb_does_what_it_did_in_production_or_is_not_known),
        cmocka_unit_test(a_write_that_is_left_out_never_shows),
        cmocka_unit_test(a_changed_creation_keeps_its_id_and_what_happened_to_it_later),
        cmocka_unit_test(recorded_pages_are_cut_anew_only_if_all_were_seen),
        cmocka_unit_test(recorded_etags_hold),
        cmocka_unit_test(a_change_to_a_record_never_read_is_a_guess),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
