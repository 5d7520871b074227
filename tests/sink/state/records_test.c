/* Records that come from a contract, a dataset or a scenario. */
#include "sink/state/edit.h"
#include "tests/sink/state/shop.h"

static const char *create(struct shop *s, const char *body)
{
    assert_int_equal(shop_status(s, "POST /v1/orders", body), 201);
    return shop_field(s, "data.id").ptr;
}

static void stock(struct shop *s, size_t count)
{
    struct dataset *data = dataset_new(&s->recorded->arena, S("id"));
    for (size_t i = 1; i <= count; i++)
        dataset_append(data, slice_of(text_of("%zu", i)),
                       slice_of(text_of("{\"id\":%zu,\"total\":%zu,\"cost\":1}", i, i % 1000)));
    s->orders.data = data;
}

TEST(a_contract_is_enough_to_create_read_change_and_delete)
{
    SHOP(s);
    shop_use_contract(&s);
    shop_begin_case(&s);
    assert_answer(&s, "GET /v1/orders", "", "{\"items\":[],\"total\":0}", STATE);
    const char *id = create(&s, "amount=40&password=x&note=12"), *path = text_of("/v1/orders/%s", id);
    assert_text(message_header(s.last.response, "location"), path);
    assert_answer(&s, text_of("GET %s", path), "",
                  text_of("{\"data\":{\"id\":\"%s\",\"status\":\"open\",\"amount\":40,\"note\":\"12\"}}", id),
                  STATE);
    shop_ask(&s, text_of("POST %s", path), "amount=41");
    assert_text(shop_field(&s, "data.note"), "12");
    shop_ask(&s, text_of("POST %s/cancel", path), "");
    shop_ask(&s, text_of("PUT %s", path), "{\"amount\":42}");
    assert_answer(&s, text_of("GET %s", path), "",
                  text_of("{\"data\":{\"amount\":42,\"id\":\"%s\",\"status\":\"cancelled\"}}", id), STATE);
    assert_answer(&s, text_of("POST %s/notes", path), "{\"text\":\"a\"}", "{\"id\":1,\"text\":\"a\"}", STATE);
    assert_answer(&s, text_of("GET %s/notes", path), "", "[{\"id\":1,\"text\":\"a\"}]", STATE);
    shop_ask(&s, text_of("POST %s/shuffle", path), "");
    shop_ask(&s, text_of("GET %s", path), "");
    assert_int_equal(s.last.answered_by, ANSWERED_BY_CONTRACT);
    assert_int_equal(shop_status(&s, text_of("DELETE %s", path), ""), 204);
    assert_int_equal(shop_status(&s, text_of("GET %s", path), ""), 404);
    assert_int_equal(shop_status(&s, text_of("PUT %s", path), "{}"), 404);
    assert_int_equal(shop_status(&s, text_of("GET %s/notes", path), ""), 404);

    shop_begin_case(&s);
    assert_string_equal(create(&s, "{}"), id);
    s.world.seed = 1;
    shop_begin_case(&s);
    assert_string_not_equal(create(&s, "{}"), id);
}

TEST(a_record_that_could_not_hold_what_was_sent_is_a_guess)
{
    SHOP(s);
    shop_use_contract(&s);
    shop_begin_case(&s);
    const char *too_long = "{\"note\":\"more than a record has room for\"}";
    const char *path = text_of("/v1/orders/%s", create(&s, too_long));
    assert_int_equal(s.last.answered_by, ANSWERED_BY_CONTRACT);
    shop_ask(&s, text_of("GET %s", path), "");
    assert_int_equal(s.last.answered_by, ANSWERED_BY_CONTRACT);
    shop_ask(&s, text_of("PUT %s", path), "{\"amount\":1,\"note\":\"short\"}");
    assert_int_equal(s.last.answered_by, ANSWERED_BY_STATE);
    shop_ask(&s, text_of("POST %s", path), too_long);
    assert_int_equal(s.last.answered_by, ANSWERED_BY_CONTRACT);
}

TEST(the_base_path_may_be_left_out)
{
    SHOP(s);
    shop_use_contract(&s);
    shop_begin_case(&s);
    const char *id = create(&s, "amount=40");
    assert_int_equal(shop_status(&s, text_of("DELETE /orders/%s", id), ""), 204);
    assert_int_equal(shop_status(&s, text_of("GET /v1/orders/%s", id), ""), 404);

    stock(&s, 1);
    shop_begin_case(&s);
    assert_true(sink_record(s.sink, S("shop.test"), S("/v1/orders"), S("1")).len > S("null").len);
}

TEST(an_id_never_created_is_missing_unless_nothing_can_tell)
{
    SHOP(s);
    shop_use_contract(&s);
    shop_begin_case(&s);
    assert_int_equal(shop_status(&s, "GET /v1/orders/ord_00000000", ""), 404);
    assert_int_equal(shop_status(&s, "GET /v1/countries/FR", ""), 200);
    assert_int_equal(s.last.answered_by, ANSWERED_BY_CONTRACT);
    test_add_turn(s.recorded, "{}", "{}");
    shop_begin_case(&s);
    shop_ask(&s, "GET /v1/orders/ord_00000000", "");
    assert_text(shop_field(&s, "data.id"), "ord_00000000");
    assert_int_equal(s.last.answered_by, ANSWERED_BY_CONTRACT);
}

TEST(a_cursor_outlasts_its_record_and_a_repeated_key_makes_nothing)
{
    SHOP(s);
    shop_use_contract(&s);
    shop_begin_case(&s);
    const char *ids[3];
    for (size_t i = 0; i < 2 * COUNT_OF(ids); i++) {
        s.header = (struct header){S("idempotency-key"), slice_of(text_of("k%zu", i / 2))};
        ids[i / 2] = create(&s, "{}");
    }
    assert_int_equal(shop_status(&s, "POST /v1/orders", "{\"amount\":\"x\"}") / 100, 4);
    shop_ask(&s, "GET /v1/orders", "");
    assert_text(shop_field(&s, "total"), "3");
    const char *cursor = shop_field(&s, "next_cursor").ptr;
    shop_ask(&s, text_of("DELETE /v1/orders/%s", ids[1]), "");
    shop_ask(&s, text_of("GET /v1/orders?cursor=%s", cursor), "");
    assert_text(shop_field(&s, "items.0.id"), ids[2]);
    assert_text(shop_field(&s, "next_cursor"), "");
}

TEST(a_dataset_is_overlaid_and_never_copied)
{
    SHOP(s);
    stock(&s, 50000);
    for (int round = 0; round < 2; round++) {
        shop_begin_case(&s);
        assert_int_equal(shop_status(&s, "GET /orders/50001", ""), 404);
        assert_answer(&s, "POST /orders", "total=7", "{\"id\":50001,\"total\":7}", STATE);
        assert_int_equal(shop_status(&s, "DELETE /orders/7", ""), 200);
        assert_answer(&s, "GET /orders?total=7&per_page=1&page=49", "",
                      "[{\"id\":49007,\"total\":7,\"cost\":1}]", STATE);
        assert_text(message_header(s.last.response, "x-total-count"), "50");
        assert_true(
            slice_starts_with(message_header(s.last.response, "link"),
                              S("<http://shop.test/orders?total=7&per_page=1&page=50>; rel=\"next\"")));
        assert_true(s.candidate->arena.held_bytes < (size_t)1024 * 1024);
    }
    shop_ask(&s, "GET /orders?q=shoes", "");
    assert_int_equal(s.last.answered_by, ANSWERED_BY_STAND_IN);
}

TEST(fields_can_be_read_only_or_forbidden)
{
    SHOP(s);
    stock(&s, 1);
    *list_push(test_arena(), &s.orders.read_only) = S("total");
    *list_push(test_arena(), &s.orders.forbidden) = S("cost");
    shop_begin_case(&s);
    assert_int_equal(shop_status(&s, "PATCH /orders/1", "{\"total\":2}"), 422);
    assert_text(shop_field(&s, "error.param"), "total");
    assert_int_equal(shop_status(&s, "PATCH /orders/1", "[{\"op\":\"remove\",\"path\":\"/total\"}]"), 422);
    assert_int_equal(s.candidate->verdict->violations.count, 0);
    assert_int_equal(shop_status(&s, "PATCH /orders/1", "{\"cost\":0}"), 403);
    assert_int_equal(
        shop_status(&s, "PATCH /orders/1", "[{\"op\":\"copy\",\"from\":\"/cost\",\"path\":\"/a\"}]"), 403);
    assert_int_equal(shop_status(&s, "GET /orders?cost=1", ""), 403);
    assert_text(s.candidate->verdict->violations.items[0].kind, "forbidden");
    assert_int_equal(s.candidate->records.count, 0);
    assert_answer(&s, "GET /orders", "", "[{\"id\":1,\"total\":1}]", STATE);
    assert_answer(&s, "PATCH /orders/1", "{\"total\":1.0,\"id\":9}", "{\"id\":1,\"total\":1.0}", STATE);
}

TEST(a_scenario_puts_records_and_reads_them_back)
{
    SHOP(s);
    shop_begin_case(&s);
    struct slice host = S("shop.test"), users = S("/users");
    assert_true(sink_put_record(s.sink, host, users, S("{\"id\":\"mia\",\"vip\":false}")));
    assert_false(sink_put_record(s.sink, host, users, S("{\"vip\":true}")));
    assert_int_equal(shop_status(&s, "GET /users/u2", ""), 404);
    assert_int_equal(shop_status(&s, "GET /users/noah", ""), 404);
    shop_ask(&s, "POST /users/mia", "vip=true");
    assert_text(sink_record(s.sink, host, users, S("mia")), "{\"id\":\"mia\",\"vip\":true}");
    assert_text(sink_record(s.sink, host, users, S("u2")), "");
    assert_int_equal(sink_records(s.sink, test_arena(), host, users).count, 1);
}

TEST(stripe_lists_run_from_the_newest)
{
    SHOP(s);
    shop_begin_case(&s);
    assert_true(sink_put_record(s.sink, S("shop.test"), S("/charges"), S("")));
    for (int i = 1; i <= 4; i++)
        shop_ask(&s, "POST /charges", text_of("id=ch_%d", i));
    assert_answer(&s, "GET /charges?limit=2&starting_after=ch_4", "",
                  "{\"object\":\"list\",\"data\":[{\"id\":\"ch_3\"},{\"id\":\"ch_2\"}],\"has_more\":true,"
                  "\"url\":\"/charges\"}",
                  STATE);
    shop_ask(&s, "GET /charges?limit=2&ending_before=ch_3", "");
    assert_text(shop_field(&s, "data"), "[{\"id\":\"ch_4\"}]");
    assert_text(shop_field(&s, "has_more"), "false");
}

TEST(patches_follow_their_rfcs)
{
    static const char *const rows[][2] = {
        {"{\"op\":\"add\",\"path\":\"/a/1\",\"value\":9}", "{\"a\":[1,9,2], \"b/c\":{}}"},
        {"{\"op\":\"add\",\"path\":\"/a/-\",\"value\":9}", "{\"a\":[1,2,9], \"b/c\":{}}"},
        {"{\"op\":\"move\",\"from\":\"/a/0\",\"path\":\"/b~1c/d\"}", "{\"a\":[2], \"b/c\":{\"d\":1}}"},
        {"{\"op\":\"test\",\"path\":\"/a/0\",\"value\":1.0},{\"op\":\"remove\",\"path\":\"/a\"}",
         "{ \"b/c\":{}}"},
        {"{\"op\":\"test\",\"path\":\"/a/0\",\"value\":2}", ""},
        {"{\"op\":\"add\",\"path\":\"/a/3\",\"value\":9}", ""},
        {"{\"op\":\"replace\",\"path\":\"/z\",\"value\":9}", ""},
    };
    struct arena *arena = test_arena();
    struct slice record = S("{\"a\":[1,2], \"b/c\":{}}");
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_text(edit_patch(arena, record, json_parse(arena, slice_of(text_of("[%s]", rows[i][0])), NULL)),
                    rows[i][1]);
    const struct json *changes = json_parse(arena, S("{\"a\":null,\"b/c\":{\"d\":1,\"e\":null}}"), NULL);
    assert_text(edit_merge(arena, record, changes, MERGE_PATCH), "{ \"b/c\":{\"d\":1}}");
}

enum { MODEL_SIZE = 200, STOCKED = 5 };

struct model {
    struct {
        bool exists;
        size_t total;
        struct slice etag;
    } orders[MODEL_SIZE]; /* by id */
    size_t count;
};

/* Follows `Link` from the first page to the last. */
static void assert_pages(struct shop *s, const struct model *m, uint64_t *seed)
{
    static const char *const styles[] = {"limit=%zu", "per_page=%zu", "limit=%zu&cursor="};
    size_t total = test_random(seed, 4), next = 0;
    struct slice style = slice_of(styles[test_random(seed, COUNT_OF(styles))]), name = slice_cut(&style, '%');
    const char *line = text_of("GET /orders?%s&%.*s%zu%.*s", total ? text_of("total=%zu", total) : "",
                               FMT(name), 1 + test_random(seed, 5), FMT(slice_from(style, 2)));
    while (line) {
        EACH_JSON (order, json_parse(test_arena(), shop_ask(s, line, ""), NULL)) {
            while (next < m->count && (!m->orders[next].exists || (total && m->orders[next].total != total)))
                next++;
            assert_text(json_get(order, "id")->raw, text_of("%zu", next++));
        }
        struct slice link = message_header(s->last.response, "link"),
                     url = slice_from(slice_cut(&link, '>'), 1);
        line = slice_starts_with(link, S("; rel=\"next\"")) ? text_of("GET %.*s", FMT(url)) : NULL;
    }
    for (; next < m->count; next++)
        assert_false(m->orders[next].exists && (!total || m->orders[next].total == total));
}

static void take_random_step(struct shop *s, struct model *m, uint64_t *seed)
{
    static const char *const methods[] = {"GET", "DELETE", "PATCH", "POST"};
    size_t id = test_random(seed, m->count), total = 1 + test_random(seed, 3), choice = test_random(seed, 6);
    const char *body = choice >= 2 ? text_of("{\"total\":%zu}", total) : "";
    if (choice >= COUNT_OF(methods)) {
        shop_ask(s, "POST /orders", body);
        id = m->count++;
        m->orders[id].exists = true;
    } else {
        bool is_stale = test_random(seed, 5) == 0;
        if (is_stale || m->orders[id].etag.len)
            s->header = (struct header){S("if-match"), is_stale ? S("\"old\"") : m->orders[id].etag};
        int status = shop_status(s, text_of("%s /orders/%zu", methods[choice], id), body);
        assert_int_equal(status, !m->orders[id].exists ? 404 : is_stale ? 412 : 200);
        m->orders[id].exists = m->orders[id].exists && !(choice == 1 && status == 200);
        if (status != 200 || choice == 1)
            return;
    }
    m->orders[id].total = choice ? total : m->orders[id].total;
    m->orders[id].etag = message_header(s->last.response, "etag");
    assert_text(shop_field(s, "id"), text_of("%zu", id));
    assert_text(shop_field(s, "total"), text_of("%zu", m->orders[id].total));
}

TEST(random_calls_agree_with_a_model)
{
    SHOP(s);
    stock(&s, STOCKED);
    for (uint64_t run = 1; run <= 8; run++) {
        uint64_t seed = run;
        struct model m = {.count = STOCKED + 1};
        for (size_t id = 1; id <= STOCKED; id++) {
            m.orders[id].exists = true;
            m.orders[id].total = id;
        }
        shop_begin_case(&s);
        for (size_t step = 0; step < 100; step++) {
            take_random_step(&s, &m, &seed);
            if (step % 8 == 0)
                assert_pages(&s, &m, &seed);
        }
        EACH (change, s.candidate->records) {
            uint64_t id;
            assert_true(slice_to_u64(change->id, &id));
            assert_int_equal(change->before.len > 0, id <= STOCKED);
            assert_int_equal(change->after.len > 0, m.orders[id].exists);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_contract_is_enough_to_create_read_change_and_delete),
        cmocka_unit_test(a_record_that_could_not_hold_what_was_sent_is_a_guess),
        cmocka_unit_test(the_base_path_may_be_left_out),
        cmocka_unit_test(an_id_never_created_is_missing_unless_nothing_can_tell),
        cmocka_unit_test(a_cursor_outlasts_its_record_and_a_repeated_key_makes_nothing),
        cmocka_unit_test(a_dataset_is_overlaid_and_never_copied),
        cmocka_unit_test(fields_can_be_read_only_or_forbidden),
        cmocka_unit_test(a_scenario_puts_records_and_reads_them_back),
        cmocka_unit_test(stripe_lists_run_from_the_newest),
        cmocka_unit_test(patches_follow_their_rfcs),
        cmocka_unit_test(random_calls_agree_with_a_model),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
