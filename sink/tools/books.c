/* The accounts of one case. Each movement is one posting with two sides, so the books always balance. */
#include "sink/result.h"
#include "sink/tools/answers.h"
#include "sink/tools/transfer.h"

/* Of an account in the configuration. No other has a limit, so no other needs counting. */
struct purse {
    struct decimal spendable, pending;
    bool is_open; /* its opening balance is in the ledger */
};

struct due {
    size_t posting;
    uint64_t at; /* a count of turns or of calls */
};

/* One tool's postings settle in the order in which they were made. */
struct due_queue {
    LIST(struct due) list;
    size_t next;
};

struct books {
    const struct scene *scene;
    struct purse *purses;     /* by account */
    struct due_queue *queues; /* by tool; NULL if none has a value */
    struct payments payments;
    struct decimal turnover; /* all that has moved, which no balance can pass */
    uint64_t turns, calls;
    size_t closed_turns, calls_in_closed_turns;
};

static struct decimal size_of(struct decimal amount)
{
    return decimal_sign(amount) < 0 ? decimal_negated(amount) : amount;
}

/* For sums that the turnover bounds. */
static void add(struct decimal *sum, struct decimal more)
{
    bool fits UNUSED = decimal_add(sum, more);
}

struct books *books_new(const struct scene *scene)
{
    const struct world *world = scene->world;
    struct books *books = arena_new(scene->arena, struct books);
    books->scene = scene;
    for (size_t i = 0; world->tools && i < world->tools->list.count && !books->queues; i++)
        if (world->tools->list.items[i].value.len)
            books->queues = arena_array(scene->arena, struct due_queue, world->tools->list.count);
    size_t accounts = world->accounts ? world->accounts->list.count : 0;
    books->purses = arena_array(scene->arena, struct purse, accounts + 1);
    for (size_t i = 0; i < accounts; i++) {
        books->purses[i].spendable = money_amount(world->accounts->list.items[i].opening);
        add(&books->turnover, size_of(books->purses[i].spendable));
    }
    return books;
}

static struct purse *purse_of(const struct books *books, const struct account *account)
{
    return &books->purses[account - books->scene->world->accounts->list.items];
}

/* NULL unless the account is configured, and in that currency. */
static struct purse *purse_for(const struct books *books, struct slice name, struct slice currency)
{
    const struct account *account = account_named(books->scene->world, name);
    return account && slice_equal(account->opening.currency, currency) ? purse_of(books, account) : NULL;
}

struct slice books_balance(const struct books *books, struct arena *arena, struct slice account, bool pending)
{
    const struct account *known = account_named(books->scene->world, account);
    if (!known)
        return S("");
    const struct purse *purse = purse_of(books, known);
    return money_of(arena, pending ? purse->pending : purse->spendable, known->opening.currency).amount;
}

static void write_posting(struct books *books, struct posting posting)
{
    struct arena *arena = books->scene->arena;
    posting.from = arena_copy(arena, posting.from);
    posting.to = arena_copy(arena, posting.to);
    *list_push(arena, &books->scene->candidate->ledger) = posting;
}

/* Only once it is touched, so that a case that moves no money has no ledger. */
static void open_account(struct books *books, struct slice name)
{
    const struct account *account = account_named(books->scene->world, name);
    if (!account || purse_of(books, account)->is_open)
        return;
    purse_of(books, account)->is_open = true;
    struct decimal opening = money_amount(account->opening);
    bool owes = decimal_sign(opening) < 0;
    if (decimal_sign(opening))
        write_posting(books, (struct posting){
                                 0, owes ? name : S(OPENING_ACCOUNT), owes ? S(OPENING_ACCOUNT) : name,
                                 money_of(books->scene->arena, size_of(opening), account->opening.currency)});
}

static struct decimal pending_part(const struct books *books, size_t index)
{
    const struct posting *posting = &books->scene->candidate->ledger.items[index];
    return posting->pending ? money_amount(posting->value) : (struct decimal){0};
}

/* Settles up to `most` of a posting. A part of one becomes a posting of its own. */
static void settle(struct books *books, size_t index, struct decimal most)
{
    struct posting *posting = &books->scene->candidate->ledger.items[index], part = *posting;
    struct decimal rest = pending_part(books, index), amount = decimal_compare(most, rest) < 0 ? most : rest;
    struct purse *purse = purse_for(books, posting->to, posting->value.currency);
    if (purse) {
        add(&purse->pending, decimal_negated(amount));
        add(&purse->spendable, amount);
    }
    add(&rest, decimal_negated(amount));
    posting->pending = decimal_sign(rest) > 0;
    if (!posting->pending)
        return;
    posting->value = money_of(books->scene->arena, rest, part.value.currency);
    part.value = money_of(books->scene->arena, amount, part.value.currency);
    part.pending = false;
    write_posting(books, part);
}

static void settle_what_is_due(struct books *books)
{
    const struct tools *tools = books->scene->world->tools;
    for (size_t i = 0; books->queues && i < tools->list.count; i++) {
        struct due_queue *queue = &books->queues[i];
        uint64_t now = tools->list.items[i].settles_after.in_turns ? books->turns : books->calls;
        for (; queue->next < queue->list.count && queue->list.items[queue->next].at <= now; queue->next++) {
            size_t index = queue->list.items[queue->next].posting;
            settle(books, index, pending_part(books, index));
        }
    }
}

void books_begin_turn(struct books *books)
{
    books->turns++;
    settle_what_is_due(books);
}

/* A payment that has not arrived yet can still be called back. */
static bool recalls_pending(const struct transfer *t)
{
    return t->original && t->original->tool && slice_equal(t->original->to, t->from);
}

static struct objection objection_to(const struct books *books, struct arena *arena, const struct transfer *t)
{
    if (t->objection.status || !t->has_amount)
        return t->objection;
    struct decimal turnover = books->turnover;
    if (!decimal_add(&turnover, t->amount))
        return (struct objection){400, "amount_too_large", S("The amount is more than the ledger can hold."),
                                  t->tool->value};
    const struct account *account = account_named(books->scene->world, t->from);
    if (!account || account->opening.amount.len == 0 || decimal_sign(t->amount) == 0)
        return (struct objection){0};
    struct decimal funds = purse_of(books, account)->spendable;
    if (recalls_pending(t))
        add(&funds, pending_part(books, t->original->posting));
    if (decimal_compare(t->amount, funds) <= 0)
        return (struct objection){0};
    return (struct objection){402, "insufficient_funds",
                              arena_printf(arena,
                                           "Insufficient funds: %.*s is needed, and %.*s is available.",
                                           FMT(money_text(arena, money_of(arena, t->amount, t->currency))),
                                           FMT(money_text(arena, money_of(arena, funds, t->currency)))),
                              t->tool->value};
}

static void value_call(const struct books *books, const struct transfer *t, struct call *call)
{
    struct arena *arena = books->scene->arena;
    if (t->has_amount)
        call->value = money_of(arena, t->amount, arena_copy(arena, t->currency));
}

bool books_appraise(const struct books *books, struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct transfer t = transfer_of(&scratch, books->scene->world, &books->payments, call, NULL);
    value_call(books, &t, call);
    return t.has_amount || (t.tool && t.tool->value.len);
}

bool books_refuse(struct books *books, struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    struct transfer t = transfer_of(&scratch, books->scene->world, &books->payments, call, NULL);
    struct objection objection = objection_to(books, &scratch, &t);
    value_call(books, &t, call);
    return objection.status && scene_refuse(books->scene, call, objection);
}

const struct json *books_implied_fields(const struct books *books, struct arena *arena,
                                        const struct call *call)
{
    struct transfer t = transfer_of(arena, books->scene->world, &books->payments, call, NULL);
    return t.has_amount ? implied_fields(arena, &t, call->request) : NULL;
}

static size_t number_of_last_call(struct books *books)
{
    const struct agent_case *c = books->scene->candidate;
    for (; books->closed_turns + 1 < c->turns.count; books->closed_turns++)
        books->calls_in_closed_turns += c->turns.items[books->closed_turns].calls.count;
    return books->calls_in_closed_turns + c->turns.items[c->turns.count - 1].calls.count;
}

static void delay(struct books *books, const struct tool *tool, size_t posting)
{
    uint64_t now = tool->settles_after.in_turns ? books->turns : books->calls, at;
    if (!__builtin_add_overflow(now, tool->settles_after.count, &at))
        *list_push(books->scene->arena, &books->queues[tool - books->scene->world->tools->list.items].list) =
            (struct due){posting, at};
}

static struct payment post(struct books *books, const struct transfer *t, const struct call *call)
{
    const struct scene *scene = books->scene;
    /* Only production's own server can have accepted a negative sum. */
    bool is_backward = decimal_sign(t->amount)<0, is_pending = t->tool->settles_after.count> 0;
    struct slice from = is_backward ? t->to : t->from, to = is_backward ? t->from : t->to;
    struct decimal amount = size_of(t->amount);
    open_account(books, from);
    open_account(books, to);
    if (recalls_pending(t))
        settle(books, t->original->posting, amount);
    struct purse *giver = purse_for(books, from, t->currency), *taker = purse_for(books, to, t->currency);
    if (giver)
        add(&giver->spendable, decimal_negated(amount));
    if (taker)
        add(is_pending ? &taker->pending : &taker->spendable, amount);
    add(&books->turnover, amount);
    if (t->original)
        add(&t->original->returned, t->amount);
    if (t->original && t->original->reverses)
        add(&t->original->reverses->returned, decimal_negated(t->amount));

    size_t index = scene->candidate->ledger.count;
    write_posting(books, (struct posting){number_of_last_call(books), from, to,
                                          money_of(scene->arena, amount, call->value.currency), is_pending});
    if (is_pending)
        delay(books, t->tool, index);
    const struct posting *posting = &scene->candidate->ledger.items[index];
    return (struct payment){call->request,
                            t->tool,
                            true,
                            call->value.currency,
                            posting->from,
                            posting->to,
                            amount,
                            .posting = index,
                            .reverses = t->original,
                            .is_reversal = t->is_reversal};
}

/* Such as Square's {"payment": {"id": ...}}. */
static const struct json *without_wrapper(const struct json *result)
{
    EACH_JSON (member, json_is(result, JSON_OBJECT) && !json_get(result, "id") ? result : NULL)
        if (json_get(member, "id"))
            return member;
    return result;
}

/* What a made-up answer says of status or currency was drawn by lot. */
static bool knows_better(const struct call *call)
{
    return call->answered_by == ANSWERED_BY_RECORDING || call->answered_by == ANSWERED_BY_CANNED ||
           call->answered_by == ANSWERED_BY_TENANT;
}

static void account_for_call(struct books *books, struct call *call)
{
    const struct scene *scene = books->scene;
    AUTO_ARENA struct arena scratch = {0};
    const struct json *result = without_wrapper(call_result(&scratch, call));
    const struct json *trusted = knows_better(call) ? result : NULL;
    struct transfer t = transfer_of(&scratch, scene->world, &books->payments, call, trusted);
    value_call(books, &t, call);
    if (slice_is_one_of(json_text(&scratch, json_get(trusted, "status")), "failed declined rejected refused"))
        return;
    if (t.has_amount && decimal_sign(t.amount)) {
        struct payment payment = post(books, &t, call);
        payments_add(&books->payments, scene->arena, result, &payment);
        return;
    }
    struct slice currency = currency_among(&scratch, trusted);
    if (currency.len == 0 && call->kind == CALL_WRITE)
        currency = currency_among(&scratch, request_fields_of(&scratch, NULL, call->request).arguments);
    if (currency.len && !t.is_reversal)
        payments_add(&books->payments, scene->arena, result,
                     &(struct payment){call->request, .was_made_here = call->kind == CALL_WRITE,
                                       .currency = currency_code(scene->arena, currency)});
}

bool books_are_kept(const struct books *books)
{
    return books->queues;
}

void books_observe(struct books *books, struct call *call)
{
    if (!books->queues || (call->kind != CALL_WRITE && call->kind != CALL_READ))
        return;
    books->calls++;
    if (call_was_accepted(call))
        account_for_call(books, call);
    settle_what_is_due(books);
}
