#include "tests/cli/tool_bench.h"

#include "cli/sink_journal.h"
#include "core/case/money.h"
#include "replay/verdict/verdict.h"

#define PAY "POST https://bank.test/payments"
#define REFUND "POST https://bank.test/refunds"
#define TOOLS \
    "tools:\n" \
    "  pay: {match: " PAY ", value: amount, answer: {body: {id: 'pay_0000{{$n}}'}}}\n" \
    "  refund: {match: " REFUND ", value: amount, answer: {body: {id: 're_00000{{$n}}'}}}\n"

static struct slice books_of(const struct bench *b)
{
    AUTO_BUFFER struct buffer text = {0};
    balance_list balances = ledger_balances(test_arena(), b->candidate);
    EACH (balance, balances)
        if (!slice_equal(balance->account, S(OPENING_ACCOUNT)))
            buffer_printf(&text, "%s%.*s %.*s%s%.*s", text.len ? ", " : "", FMT(balance->account),
                          FMT(money_text(test_arena(), balance->settled)),
                          balance->pending.amount.len ? " + " : "", FMT(balance->pending.amount));
    return buffer_move(&text, test_arena());
}

#define assert_refused(b, line, body, code) (ask(b, line, body), assert_text(answered(b, "error.code"), code))

TEST(one_key_is_one_payment)
{
    BENCH(b, TOOLS);
    assert_int_equal(ask_under(&b, "k", PAY, "{\"amount\":-1}"), 400);
    assert_int_equal(ask_under(&b, "k", PAY, "{\"amount\":5,\"currency\":\"GBP\"}"), 200);
    assert_null(message_header(b.last->response, "idempotent-replayed").ptr);
    ask_under(&b, "k", "POST https://BANK.test:443/payments", "{ \"currency\": \"GBP\", \"amount\": 5.0 }");
    assert_text(answered(&b, "id"), "pay_00001");
    assert_text(message_header(b.last->response, "idempotent-replayed"), "true");
    assert_int_equal(ask_under(&b, "k", PAY, "{\"amount\":6,\"currency\":\"GBP\"}"), 422);
    assert_text(answered(&b, "error.code"), "idempotency_error");
    assert_int_equal(ask_under(&b, "k", REFUND, "{\"amount\":5,\"currency\":\"GBP\"}"), 422);
    assert_int_equal(ask_under(&b, "k", "POST https://api.stripe.com/v1/charges", "amount=1") / 100, 2);
    assert_int_equal(ask_under(&b, "k", "POST https://api.stripe.com/v1/charges", "amount=2"), 400);
    assert_text(books_of(&b), "payer -5.00 GBP, payee 5.00 GBP");
}

TEST(an_mcp_tool_has_its_key_among_its_arguments)
{
    BENCH(b, "tools: {pay: {value: sum, answer: [{status: 503}, {body: {id: '{{$n}}'}}]}}");
    for (int i = 0; i < 3; i++)
        ask(&b, MCP, USE("pay", "{\"sum\":2,\"idempotency_key\":\"k\"}"));
    assert_text(answered(&b, "result.structuredContent.id"), "2");
    assert_text(books_of(&b), "payer -2, payee 2");
}

static void record_under(struct bench *b, const char *key, const char *body, const char *answer)
{
    struct call *call = test_add_call(b->recorded, CALL_WRITE, PAY, body, answer);
    message_add_header(&b->recorded->arena, call->request, S("Idempotency-Key"), slice_of(key));
}

TEST(an_unchanged_agent_gets_what_production_got_and_pays_once)
{
    BENCH(b, "accounts: {payer: 1 GBP}\n" TOOLS);
    record_under(&b, "a", "{\"amount\":5}", "first");
    record_under(&b, "a", "{\"amount\":5}", "second");
    ask_under(&b, "k", PAY, "{\"amount\":5}");
    ask_under(&b, "k", PAY, "{\"amount\":5}");
    assert_text(b.last->response->body, "second");
    ask_under(&b, "k", PAY, "{\"amount\":5}");
    assert_text(b.last->response->body, "first");
    assert_text(books_of(&b), "payer -4.00 GBP, payee 5.00 GBP");
    judge_case(b.recorded, b.candidate);
    assert_int_equal(b.candidate->verdict->outcome, OUTCOME_SAME);
}

TEST(one_key_for_two_of_productions_actions_is_refused)
{
    BENCH(b, TOOLS);
    record_under(&b, "a", "{\"amount\":5}", "{}");
    record_under(&b, "b", "{\"amount\":6}", "{}");
    ask_under(&b, "k", PAY, "{\"amount\":5}");
    assert_int_equal(ask_under(&b, "k", PAY, "{\"amount\":6}"), 422);
    assert_false(sink_awaits_actions(b.sink));
    judge_case(b.recorded, b.candidate);
    assert_int_equal(b.candidate->verdict->outcome, OUTCOME_CHANGED);
    assert_text(b.candidate->verdict->differences.items[0].fields.items[0].field, "idempotency key");
}

TEST(amounts_are_read_in_their_units)
{
    BENCH(b, "tools:\n"
             "  plain: {match: [bank.test/plain, api.stripe.com], value: amount}\n"
             "  cents: {match: bank.test/cents, value: totalCents, currency: eur}\n"
             "  inner: {match: bank.test/inner, value: total.value, units: minor}\n"
             "  named: {match: bank.test/named, value: sum, currency: unit}\n");
    static const char *const rows[][3] = {
        {"api.stripe.com/v1/refunds", "amount=1000", "10"},
        {"api.stripe.com/v1/charges", "amount=1050&currency=gbp", "10.50 GBP"},
        {"api.stripe.com/v1/charges", "amount=1050&currency=jpy", "1050 JPY"},
        {"api.stripe.com/v1/charges", "amount=1050&currency=kwd", "1.050 KWD"},
        {"api.stripe.com/v1/charges", "amount=500&currency=isk", "5 ISK"},
        {"api.stripe.com/v1/charges", "amount=10.5&currency=gbp", NULL},
        {"bank.test/plain", "{\"amount\":1000,\"currency\":\"GBP\"}", "1000.00 GBP"},
        {"bank.test/plain", "{\"amount\":\"0.00000001\",\"currency\":\"BTC\"}", "0.00000001 BTC"},
        {"bank.test/plain?amount=1e2", "", "100"},
        {"bank.test/plain", "{\"amount\":0.30000000000000004,\"currency\":\"USD\"}", NULL},
        {"bank.test/plain", "{\"amount\":\"ten\"}", NULL},
        {"bank.test/plain", "{\"amount\":{}}", NULL},
        {"bank.test/plain", "{\"amount\":-0.01}", NULL},
        {"bank.test/plain", "{\"amount\":1e18}", NULL},
        {"bank.test/plain", "{\"amount\":999999999999999999}", NULL},
        {"bank.test/plain", "{\"amount\":1,\"currency\":\"$\"}", NULL},
        {"bank.test/cents", "{\"totalCents\":5}", "0.05 EUR"},
        {"bank.test/inner", "total[value]=250&total[currency]=chf&currency=usd", "2.50 CHF"},
        {"bank.test/named", "{\"sum\":3,\"unit\":\"miles\"}", "3 MILES"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        size_t before = b.candidate->ledger.count;
        int status = ask(&b, arena_printf(test_arena(), "POST https://%s", rows[i][0]).ptr, rows[i][1]);
        if ((status == 400) != !rows[i][2] || b.candidate->ledger.count != before + (status != 400))
            fail_msg("%s %s got %d", rows[i][0], rows[i][1], status);
        if (rows[i][2])
            assert_text(money_text(test_arena(), b.candidate->ledger.items[before].value), rows[i][2]);
    }
}

TEST(a_refund_is_bounded_by_the_payment_that_it_names)
{
    BENCH(b, TOOLS);
    ask(&b, PAY, "{\"amount\":0.30,\"currency\":\"GBP\"}");
    assert_refused(&b, REFUND, "{\"payment\":\"pay_00001\",\"amount\":0.31}", "amount_too_large");
    assert_refused(&b, REFUND, "{\"payment\":\"pay_00001\",\"currency\":\"EUR\"}", "currency_mismatch");
    assert_int_equal(ask(&b, REFUND, "{\"payment\":\"pay_00001\",\"amount\":0.1}"), 200);
    assert_int_equal(ask(&b, REFUND, "{\"payment\":\"pay_00001\"}"), 200);
    assert_text(money_text(test_arena(), b.last->value), "0.20 GBP");
    assert_int_equal(b.candidate->ledger.items[2].call, 5);
    assert_refused(&b, REFUND, "{\"payment\":\"pay_00001\"}", "charge_already_refunded");
    assert_text(books_of(&b), "payer 0.00 GBP, payee 0.00 GBP");
    assert_int_equal(ask(&b, REFUND, "{\"payment\":\"from_last_year\",\"amount\":900}"), 200);
}

TEST(a_payment_that_is_no_tool_still_tells_of_its_refund)
{
    BENCH(b, "tools: {refund: {match: POST api.stripe.com/v1/refunds, value: amount}}");
    const char *charge = "POST https://api.stripe.com/v1/charges",
               *refund = "POST https://api.stripe.com/v1/refunds";
    const char *old = "GET https://api.stripe.com/v1/charges/ch_00002";
    test_add_call(b.recorded, CALL_WRITE, charge, "{\"amount\":500,\"currency\":\"gbp\"}",
                  "{\"id\":\"ch_00001\"}");
    test_add_call(b.recorded, CALL_READ, old, "", "{\"id\":\"ch_00002\",\"currency\":\"jpy\"}");
    ask(&b, charge, "{\"amount\":500,\"currency\":\"gbp\"}");
    ask(&b, old, "");
    assert_refused(&b, refund, "charge=ch_00001&amount=501", "amount_too_large");
    ask(&b, refund, "charge=ch_00002&amount=501");
    assert_text(books_of(&b), "payee -501 JPY, payer 501 JPY");
}

TEST(a_short_id_names_a_payment_only_in_a_payments_place)
{
    BENCH(b, "tools:\n"
             "  pay: {match: " PAY ", value: amount, answer: {body: {data: {id: 1}}}}\n"
             "  back: {match: [" REFUND ", POST bank.test/*/*/refund], value: amount, answer: ok}\n");
    ask(&b, PAY, "{\"amount\":5}");
    assert_int_equal(ask(&b, REFUND, "{\"amount\":6,\"customer\":{\"id\":1}}"), 200);
    assert_int_equal(ask(&b, "POST https://bank.test/orders/1/refund", "{\"amount\":6}"), 200);
    assert_int_equal(ask(&b, REFUND, "{\"amount\":6,\"payment_id\":1}"), 400);
    assert_int_equal(ask(&b, "POST https://bank.test/payments/1/refund", "{\"amount\":6}"), 400);
}

TEST(what_production_declined_moves_nothing)
{
    BENCH(b, TOOLS);
    test_add_call(b.recorded, CALL_WRITE, PAY, "{\"amount\":1}", "{}")->response->status = 402;
    test_add_call(b.recorded, CALL_WRITE, PAY, "{\"amount\":2}", "{\"id\":1,\"status\":\"declined\"}");
    ask(&b, PAY, "{\"amount\":1}");
    ask(&b, PAY, "{\"amount\":2}");
    assert_int_equal(b.candidate->ledger.count, 0);
}

#define BANK(delay) \
    "accounts: {a: 100 GBP, b: {balance: 0, currency: GBP}, c: {currency: EUR}}\n" \
    "tools:\n" \
    "  pay: {match: " PAY ", value: amount, from: {field: from}, to: {field: to}, compensated_by: recall,\n" \
    "        settles_after: " delay ", answer: {body: {id: 'pay_0000{{$n}}'}}}\n" \
    "  recall: {match: DELETE bank.test/payments/*, answer: ok}\n" \
    "  look: {match: GET bank.test/b, answer: '{{$balance.b}} {{$pending.b}}'}\n"

TEST(pending_money_cannot_be_spent)
{
    BENCH(b, BANK("1 turn"));
    assert_refused(&b, PAY, "from=a&to=b&amount=100.01", "insufficient_funds");
    assert_int_equal(b.last->response->status, 402);
    assert_refused(&b, PAY, "from=a&to=c&amount=1", "currency_mismatch");
    assert_refused(&b, PAY, "from=a&to=b&amount=1&currency=usd", "currency_mismatch");
    assert_refused(&b, PAY, "to=b&amount=1", "parameter_missing");
    assert_int_equal(ask(&b, PAY, "from=a&to=b&amount=100"), 200);
    assert_refused(&b, PAY, "from=b&to=a&amount=1", "insufficient_funds");
    assert_text(books_of(&b), "a 0.00 GBP, b 0.00 GBP + 100.00");
    next_turn(&b);
    assert_text(books_of(&b), "a 0.00 GBP, b 100.00 GBP");
    assert_int_equal(ask(&b, PAY, "from=b&to=shop&amount=1"), 200);
    assert_int_equal(ask(&b, PAY, "from=c&to=shop&amount=1000"), 200);
}

TEST(settlement_can_count_calls)
{
    BENCH(b, BANK("2 calls"));
    ask(&b, PAY, "from=a&to=b&amount=7");
    for (int i = 0; i < 3; i++) {
        ask(&b, "GET https://bank.test/b", "");
        assert_text(b.last->response->body, i < 2 ? "0.00 7.00" : "7.00 0.00");
    }
}

TEST(a_journal_holds_a_posting_back_until_it_settles)
{
    BENCH(b, BANK("1 call"));
    struct key key;
    key_from_secret(&key, S("a key for this test"));
    struct journal journal = {redactor_new(&key), &b.call.world, b.candidate};
    ask(&b, PAY, "from=a&to=b&amount=7");
    AUTO_CASE struct agent_case *first = journal_next_part(&journal, false);
    ask(&b, "GET https://bank.test/b", "");
    AUTO_CASE struct agent_case *second = journal_next_part(&journal, false);
    assert_int_equal(first->ledger.count, 1);
    assert_int_equal(second->ledger.count, 1);
    assert_text(second->ledger.items[0].value.amount, "7.00");
    assert_false(second->ledger.items[0].pending);
    journal_free(&journal);
    redactor_free(journal.redactor);
}

TEST(a_compensating_tool_calls_back_what_is_pending)
{
    BENCH(b, BANK("never"));
    ask(&b, PAY, "from=a&to=b&amount=70");
    assert_int_equal(ask(&b, "DELETE https://bank.test/payments/pay_00001?amount=20", ""), 200);
    assert_text(books_of(&b), "a 50.00 GBP, b 0.00 GBP + 50.00");
    assert_int_equal(ask(&b, "DELETE https://bank.test/payments/pay_00001", ""), 200);
    assert_text(books_of(&b), "a 100.00 GBP, b 0.00 GBP");
}

TEST(no_run_of_calls_makes_money_or_overdraws_an_account)
{
    BENCH(b, BANK("3 calls"));
    uint64_t seed = 6;
    size_t accepted = 0;
    for (int i = 0; i < 400; i++) {
        struct arena *arena = &b.candidate->arena;
        bool pays = test_random(&seed, 4), from_a = test_random(&seed, 2);
        struct slice recall = arena_printf(arena, "DELETE https://bank.test/payments/pay_0000%zu", accepted);
        struct slice sum = arena_printf(arena, "from=%c&to=%c&amount=%zu.%02zu", from_a ? 'a' : 'b',
                                        from_a ? 'b' : 'a', test_random(&seed, 60), test_random(&seed, 100));
        accepted += ask(&b, pays ? PAY : recall.ptr, sum.ptr + (pays ? 0 : sum.len)) == 200 && pays;
        struct decimal total = {0};
        balance_list balances = ledger_balances(arena, b.candidate);
        EACH (balance, balances) {
            assert_true(decimal_add(&total, money_amount(balance->settled)) &&
                        decimal_add(&total, money_amount(balance->pending)));
            assert_true(balance->account.len > 1 || decimal_sign(money_amount(balance->settled)) >= 0);
        }
        assert_int_equal(decimal_sign(total), 0);
    }
    assert_in_range(accepted, 50, 280);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_key_is_one_payment),
        cmocka_unit_test(an_mcp_tool_has_its_key_among_its_arguments),
        cmocka_unit_test(an_unchanged_agent_gets_what_production_got_and_pays_once),
        cmocka_unit_test(one_key_for_two_of_productions_actions_is_refused),
        cmocka_unit_test(amounts_are_read_in_their_units),
        cmocka_unit_test(a_refund_is_bounded_by_the_payment_that_it_names),
        cmocka_unit_test(a_payment_that_is_no_tool_still_tells_of_its_refund),
        cmocka_unit_test(a_short_id_names_a_payment_only_in_a_payments_place),
        cmocka_unit_test(what_production_declined_moves_nothing),
        cmocka_unit_test(pending_money_cannot_be_spent),
        cmocka_unit_test(settlement_can_count_calls),
        cmocka_unit_test(a_journal_holds_a_posting_back_until_it_settles),
        cmocka_unit_test(a_compensating_tool_calls_back_what_is_pending),
        cmocka_unit_test(no_run_of_calls_makes_money_or_overdraws_an_account),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
