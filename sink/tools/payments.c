#include "sink/tools/payments.h"

#include "core/case/compare.h"
#include "core/case/operation.h"
#include "core/wire/url.h"

/* An id that is shorter could be anything's, so its place must say that it is a payment's. */
enum { TELLING_ID_BYTES = 8, MAX_DEPTH = 3, MAX_NAMESAKES = 16 };

/* Order 1 and payment 1 are two things. */
struct namesakes {
    LIST(struct payment *) list;
};

static bool mentions(struct slice text, const char *words)
{
    for (struct slice rest = slice_of(words); rest.len;)
        if (slice_find_nocase(text, slice_cut(&rest, ' ')) != NOT_FOUND)
            return true;
    return false;
}

/* "order" of POST /orders and of GET /orders/7; or the name of its operation. */
static struct slice noun_of(struct arena *arena, const struct message *request)
{
    struct slice noun = operation_of(arena, request).name;
    for (struct slice path = noun.len ? S("") : target_path(request->target); path.len;) {
        struct slice segment = slice_cut(&path, '/');
        noun = segment.len && !segment_is_id(segment) ? segment : noun;
    }
    return slice_head(noun, noun.len - slice_ends_with(noun, S("s")));
}

static int weight(const struct payment *payment)
{
    return !payment ? 0 : payment->tool ? 3 : payment->was_made_here ? 2 : 1;
}

static struct payment **namesake(struct payments *payments, struct arena *arena, struct slice id,
                                 const struct payment *payment)
{
    struct namesakes *known = lookup_get(&payments->by_id, id);
    if (!known)
        lookup_put(arena, &payments->by_id, id, known = arena_new(arena, struct namesakes));
    AUTO_ARENA struct arena scratch = {0};
    EACH (other, known->list)
        if (requests_share_host((*other)->request, payment->request) &&
            slice_equal(noun_of(&scratch, (*other)->request), noun_of(&scratch, payment->request)))
            return other;
    return known->list.count < MAX_NAMESAKES ? list_push(arena, &known->list) : &known->list.items[0];
}

static bool is_own_id(struct slice key)
{
    return slice_is_one_of(key, "id latest_charge payment_id paymentId charge_id chargeId transaction_id "
                                "transactionId transfer_id transferId refund_id refundId pspReference");
}

void payments_add(struct payments *payments, struct arena *arena, const struct json *result,
                  const struct payment *payment)
{
    struct payment *copy = arena_new(arena, struct payment);
    *copy = *payment;
    AUTO_ARENA struct arena scratch = {0};
    /* Beside an id of its own, a refund's `payment_id` is another's. */
    bool only_id = json_get(result, "id") && (payment->is_reversal || !payment->tool);
    bool has_grown = false;
    EACH_JSON (member, result) {
        struct slice id = is_own_id(member->key) ? json_text(&scratch, member) : S("");
        if (id.len == 0 || (only_id && !slice_is_one_of(member->key, "id latest_charge")))
            continue;
        struct payment **place = namesake(payments, arena, id, copy), *known = *place;
        if (known && known != copy && known->tool && known->tool == copy->tool &&
            slice_equal(known->currency, copy->currency)) {
            has_grown = has_grown || decimal_add(&known->paid, copy->paid);
            known->posting = copy->posting;
        } else if (weight(copy) > weight(known)) {
            *place = copy;
        }
    }
}

struct search {
    const struct payments *payments;
    const struct tool *tool;
    const struct message *request;
    struct arena *arena;
    const struct json *amount;
    struct payment *best;
};

/* `place` is the key or the segment of the path that `id` follows. */
static bool may_name(const struct search *s, struct slice place, struct slice id,
                     const struct payment *payment)
{
    if (payment->is_reversal && payment->tool->compensated_by != s->tool)
        return false;
    if (id.len >= TELLING_ID_BYTES)
        return true;
    struct slice noun = noun_of(s->arena, payment->request);
    bool fits_any = slice_is_one_of(place, "id") || mentions(place, "payment charge transaction transfer");
    return requests_share_host(payment->request, s->request) &&
           ((noun.len && slice_find_nocase(place, noun) != NOT_FOUND) || (fits_any && payment->tool) ||
            (id.len && is_alpha(id.ptr[0])));
}

static void consider(struct search *s, struct slice place, struct slice id)
{
    struct namesakes *known = lookup_get(&s->payments->by_id, id);
    if (known)
        EACH (payment, known->list)
            if (weight(*payment) > weight(s->best) && may_name(s, place, id, *payment))
                s->best = *payment;
}

static void consider_members(struct search *s, const struct json *parent, struct slice place, int depth)
{
    EACH_JSON (member, depth < MAX_DEPTH ? parent : NULL) {
        /* {"order": {"id": 7}} names an order. */
        bool goes_by_parent = member->key.len == 0 || (place.len && slice_is_one_of(member->key, "id"));
        struct slice key = goes_by_parent ? place : member->key;
        if (member->first)
            consider_members(s, member, slice_is_one_of(key, "params variables input") ? S("") : key,
                             depth + 1);
        else if (member != s->amount)
            consider(s, key, json_text(s->arena, member));
    }
}

struct payment *payment_named(const struct payments *payments, const struct tool *tool,
                              const struct message *request, const struct request_fields *fields)
{
    struct search s = {payments, tool, request, fields->arena, stated_amount(tool, fields)};
    for (struct slice path = target_path(request->target), before = {0}; path.len;) {
        struct slice segment = url_decode(s.arena, slice_cut(&path, '/'), URL_PATH);
        consider(&s, before, slice_head(segment, slice_find_byte(segment, ':')));
        before = segment;
    }
    consider_members(&s, fields->arguments, S(""), 0);
    consider_members(&s, request->body.len ? fields->query : NULL, S(""), 0);
    return s.best;
}
