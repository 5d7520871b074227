#include "sink/faults/draw.h"

#include "core/case/compare.h"
#include "core/case/conversation.h"
#include "core/case/minted.h"
#include "core/case/operation.h"
#include "core/wire/url.h"

#include <inttypes.h>
#include <xxhash.h>

/* Shorter ids are counted rather than random. */
enum { MIN_RANDOM_ID_BYTES = 8 };

static bool may_be_minted(struct slice segment)
{
    struct slice rest = segment, before;
    return minted_next(&rest, S(""), &before).kind != MINTED_NOTHING ||
           (segment.len >= MIN_RANDOM_ID_BYTES && segment_is_id(segment));
}

static bool mentions(const struct message *m, struct slice id)
{
    return m && (slice_contains(m->target, id) || slice_contains(m->body, id) ||
                 slice_contains(message_header(m, "location"), id));
}

/* Whether the id first came to the candidate from what is the same in every replay. */
static bool was_given(const struct agent_case *c, struct slice id)
{
    EACH (turn, c->turns) {
        if (mentions(turn->request, id))
            return !slice_contains(id, S(MADE_UP_ID_MARK));
        EACH (call, turn->calls) {
            if (mentions(call->request, id))
                return false;
            if (mentions(call->response, id))
                return call->answered_by != ANSWERED_BY_TENANT;
        }
        if (mentions(turn->response, id))
            return false;
    }
    return false;
}

static void write_path(struct buffer *name, const struct agent_case *c, struct slice path)
{
    AUTO_ARENA struct arena scratch = {0};
    while (path.len) {
        struct slice segment = url_decode(&scratch, slice_cut(&path, '/'), URL_PATH);
        buffer_add(name, may_be_minted(segment) && !was_given(c, segment) ? S("*") : segment);
        buffer_add_byte(name, '/');
    }
}

static uint64_t hash_occurrence(struct lottery *lottery, struct slice name)
{
    struct arena *arena = &lottery->candidate->arena;
    uint64_t *count = lookup_get(&lottery->occurrences, name);
    if (!count) {
        count = arena_new(arena, uint64_t);
        lookup_put(arena, &lottery->occurrences, name, count);
    }
    return XXH3_64bits_withSeed(name.ptr, name.len, ++*count);
}

struct ticket ticket_for_call(struct lottery *lottery, const struct call *call)
{
    const struct message *request = call->request;
    struct slice host = host_without_port(request->host);
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer name = {0};
    buffer_printf(&name, "%.*s ", FMT(request->method));
    for (size_t i = 0; i < host.len; i++)
        buffer_add_byte(&name, to_lower(host.ptr[i]));
    write_path(&name, lottery->candidate, target_path(request->target));
    if (call->kind != CALL_MODEL)
        buffer_add(&name, operation_of(&scratch, request).name);
    return (struct ticket){hash_occurrence(lottery, buffer_slice(&name)), call->tool, host,
                           call->kind == CALL_MODEL};
}

struct ticket ticket_for_webhook(struct lottery *lottery, const struct message *request)
{
    AUTO_BUFFER struct buffer name = {0};
    buffer_add(&name, S("webhook "));
    /* A turn's path may hold an id that the candidate issued. */
    for (struct slice path = target_path(request->target); path.len;) {
        struct slice segment = slice_cut(&path, '/');
        buffer_printf(&name, "%.*s/", FMT(segment_is_id(segment) ? S("*") : segment));
    }
    return (struct ticket){hash_occurrence(lottery, buffer_slice(&name))};
}

enum fit { FITS_NOT, FITS_ALL_TOOLS, FITS_HOST, FITS_TOOL, FITS_CALL };

static enum fit fit_of(const struct fault_rule *rule, const struct ticket *ticket)
{
    if (rule->is_pinned)
        return rule->pin == (uint32_t)ticket->hash ? FITS_CALL : FITS_NOT;
    if (ticket->is_model)
        return slice_is_one_of(rule->scope, MODEL_SCOPE) ? FITS_TOOL : FITS_NOT;
    if (rule->scope.len == 0)
        return FITS_ALL_TOOLS;
    if (slice_equal_nocase(rule->scope, ticket->tool))
        return FITS_TOOL;
    return slice_equal_nocase(host_without_port(rule->scope), ticket->host) ? FITS_HOST : FITS_NOT;
}

const struct fault_rule *ticket_draws(const struct lottery *lottery, const struct ticket *ticket,
                                      enum fault_kind kind)
{
    const struct fault_rule *best = NULL;
    enum fit best_fit = FITS_NOT;
    EACH (rule, lottery->rules) {
        enum fit fit = rule->kind == kind ? fit_of(rule, ticket) : FITS_NOT;
        if (fit > best_fit) {
            best = rule;
            best_fit = fit;
        }
    }
    if (!best)
        return NULL;
    /* Each kind has a draw of its own, so asking for one more moves no other. */
    const struct agent_case *c = lottery->candidate;
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%" PRIu64 " %s %" PRIx64 " %.*s", c->trial.seed, fault_names[kind], ticket->hash,
                  FMT(c->id));
    return XXH3_64bits(text.ptr, text.len) % RATE_CERTAIN < best->rate ? best : NULL;
}

void ticket_redeem(struct lottery *lottery, const struct ticket *ticket, const struct fault_rule *rule)
{
    struct fault_rule pinned = *rule;
    pinned.scope = S("");
    pinned.is_pinned = true;
    pinned.pin = (uint32_t)ticket->hash;
    AUTO_BUFFER struct buffer item = {0};
    if (lottery->met.count)
        buffer_add_byte(&item, ',');
    fault_rule_write(&item, &pinned);
    for (size_t i = 0; i < item.len; i++)
        *list_push(&lottery->candidate->arena, &lottery->met) = item.ptr[i];
    lottery->candidate->trial.met = slice_at(lottery->met.items, lottery->met.count);
}
