/* A call's value and the ledger are worked out from fields, and must not tell what a rule hides there. */
#include "core/case/money.h"
#include "redact/job.h"

/* What 10.50, 10.5 and 1050 have in common. */
static struct slice significant_digits(struct arena *arena, struct slice number)
{
    AUTO_BUFFER struct buffer digits = {0};
    for (size_t i = 0; i < number.len; i++)
        if (is_digit(number.ptr[i]) && (digits.len || number.ptr[i] != '0'))
            buffer_add_byte(&digits, number.ptr[i]);
    struct slice kept = buffer_slice(&digits);
    while (slice_ends_with(kept, S("0")))
        kept.len--;
    return arena_copy(arena, kept);
}

static bool holds_amount(struct slice text, struct slice amount)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice wanted = significant_digits(&scratch, amount);
    for (size_t at = 0; at < text.len && wanted.len; at++) {
        size_t start = at;
        while (at < text.len && (is_digit(text.ptr[at]) || text.ptr[at] == '.'))
            at++;
        if (at > start && slice_equal(significant_digits(&scratch, slice_between(text, start, at)), wanted))
            return true;
    }
    return false;
}

struct sought {
    struct slice text;
    bool (*is_in)(struct slice stretch, struct slice text);
    struct map seen; /* equal texts share a node */
};

static bool is_ruled_out(const struct node *node, struct sought *sought)
{
    if (!node || map_get(&sought->seen, node->text) == node)
        return false;
    map_put(&sought->seen, node->text, (void *)node);
    if (node->ruled)
        EACH (override, node->ruled->overrides)
            if (override->action != ACTION_KEEP && sought->is_in(override->part.raw, sought->text))
                return true;
    EACH (part, node->parts)
        if (is_ruled_out(part->node, sought))
            return true;
    return false;
}

/* The places of one exchange stand together. */
typedef LIST(const struct place) exchange;

static bool hides(exchange places, struct sought sought)
{
    bool found = false;
    EACH (place, places)
        found = found || is_ruled_out(place->node, &sought);
    map_free(&sought.seen);
    return found;
}

struct made_call {
    struct call *call;
    exchange places;
};

typedef LIST(struct made_call) made_calls;

static made_calls calls_with_places(struct job *job, struct agent_case *c)
{
    made_calls calls = {0};
    size_t at = 0;
    EACH (turn, c->turns) {
        EACH (call, turn->calls) {
            while (at < job->places.count && job->places.items[at].request != call->request)
                at++;
            size_t start = at;
            while (at < job->places.count && job->places.items[at].request == call->request)
                at++;
            *list_push(&job->arena, &calls) =
                (struct made_call){call, {job->places.items + start, at - start}};
            if (at == start)
                at = 0;
        }
    }
    return calls;
}

static bool may_withhold(const struct rules *rules)
{
    bool found = false;
    EACH (rule, rules->paths)
        found = found || rule->action == ACTION_MASK || rule->action == ACTION_DROP;
    EACH (rule, rules->fields)
        found = found || rule->action == ACTION_MASK || rule->action == ACTION_DROP;
    EACH (rule, rules->patterns)
        found = found || rule->action == ACTION_MASK || rule->action == ACTION_DROP;
    return found;
}

/* An account that a rule replaces has its surrogate by now, and no longer stands in the request. */
static void mask_account(exchange places, struct slice *name)
{
    if (name->len && hides(places, (struct sought){*name, slice_contains}))
        *name = S(MASK);
}

void job_mask_sums(struct job *job, struct agent_case *c)
{
    made_calls calls = calls_with_places(job, c);
    bool is_hidden = false;
    EACH (made, calls)
        if (made->call->value.amount.len && !is_hidden)
            is_hidden = hides(made->places, (struct sought){made->call->value.amount, holds_amount});
    EACH (posting, c->ledger) {
        if (posting->call && posting->call <= calls.count) {
            mask_account(calls.items[posting->call - 1].places, &posting->from);
            mask_account(calls.items[posting->call - 1].places, &posting->to);
        } else if (!slice_equal(posting->from, S(OPENING_ACCOUNT)) &&
                   !slice_equal(posting->to, S(OPENING_ACCOUNT)) && may_withhold(job->ruling.rules)) {
            /* Its call is in an earlier part of the case, so there is no telling. */
            posting->from = posting->to = posting->value.amount = S(MASK);
        }
    }
    if (!is_hidden)
        return;
    /* One sum gives another away: a refund of the rest, say. */
    EACH (made, calls)
        if (made->call->value.amount.len)
            made->call->value.amount = S(MASK);
    EACH (posting, c->ledger)
        posting->value.amount = S(MASK);
}
