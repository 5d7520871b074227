#include "core/case/blast.h"

#include "core/base/json.h"
#include "core/base/map.h"
#include "core/case/effect.h"
#include "core/case/inbox.h"
#include "core/wire/usage.h"

#include <inttypes.h>

struct tally {
    struct blast blast;
    struct arena *arena, scratch;
    struct map hosts, keys, records;
};

static bool is_first(struct map *seen, struct slice name)
{
    bool first = !map_get(seen, name);
    map_put(seen, name, seen);
    return first;
}

static void add_value(struct tally *t, const struct call *call)
{
    struct money *total = NULL;
    EACH (known, t->blast.value)
        if (slice_equal(known->currency, call->value.currency))
            total = known;
    total = total ? total : list_push(t->arena, &t->blast.value);
    struct decimal sum = money_amount(*total);
    bool fits = !slice_equal(total->amount, S("?")) && decimal_add(&sum, effect_amount(call));
    *total =
        fits ? money_of(t->arena, sum, call->value.currency) : (struct money){S("?"), call->value.currency};
}

static void add_action(struct tally *t, const struct call *call)
{
    struct slice key = effect_key(&t->scratch, call);
    if (key.len && !is_first(&t->keys, key))
        return;
    t->blast.actions++;
    t->blast.irreversible += call->risk == RISK_IRREVERSIBLE;
    AUTO_ARENA struct arena parsed = {0};
    slice_list names = effect_records(&parsed, call);
    EACH (name, names)
        t->blast.records += name->len == 0 || is_first(&t->records, arena_copy(&t->scratch, *name));
    if (call->value.amount.len)
        add_value(t, call);
}

static void add_call(struct tally *t, const struct call *call)
{
    t->blast.calls++;
    if (call->request->host.len && is_first(&t->hosts, call->request->host))
        *list_push(t->arena, &t->blast.hosts) = call->request->host;
    if (action_took_effect(call))
        add_action(t, call);
    if (call->kind != CALL_MODEL || !call_succeeded(call))
        return;
    struct usage usage = usage_of(call->request, call->response);
    t->blast.input_tokens += usage.input;
    t->blast.output_tokens += usage.output;
    t->blast.tokens_are_estimated |= usage.is_estimate;
}

struct blast blast_of(struct arena *arena, const struct agent_case *c)
{
    struct tally t = {.arena = arena};
    EACH (turn, c->turns)
        EACH (call, turn->calls)
            if (call->kind != CALL_TELEMETRY)
                add_call(&t, call);
    t.blast.messages = t.blast.actions ? inbox_of(&t.scratch, c).count : 0;
    map_free(&t.hosts);
    map_free(&t.keys);
    map_free(&t.records);
    arena_free(&t.scratch);
    return t.blast;
}

void blast_write_json(struct buffer *out, const struct blast *blast)
{
    buffer_printf(
        out,
        "{\"calls\":%zu,\"actions\":%zu,\"irreversible\":%zu,\"records\":%zu,\"messages\":%zu,\"value\":[",
        blast->calls, blast->actions, blast->irreversible, blast->records, blast->messages);
    EACH (sum, blast->value) {
        json_write_comma(out);
        buffer_add_byte(out, '{');
        json_write_member(out, "amount", sum->amount);
        if (sum->currency.len)
            json_write_member(out, "currency", sum->currency);
        buffer_add_byte(out, '}');
    }
    buffer_printf(out, "],\"input_tokens\":%" PRIu64 ",\"output_tokens\":%" PRIu64 "%s,\"hosts\":[",
                  blast->input_tokens, blast->output_tokens,
                  blast->tokens_are_estimated ? ",\"tokens_estimated\":true" : "");
    EACH (host, blast->hosts) {
        json_write_comma(out);
        json_write_string(out, *host);
    }
    buffer_add(out, S("]}"));
}

static void write_count(struct buffer *out, const char *lead, size_t count, const char *noun)
{
    buffer_printf(out, "%s%zu %s%s", lead, count, noun, count == 1 ? "" : "s");
}

struct slice blast_text(struct arena *arena, const struct blast *blast)
{
    AUTO_BUFFER struct buffer out = {0};
    write_count(&out, "", blast->calls, "call");
    write_count(&out, " to ", blast->hosts.count, "host");
    write_count(&out, ", ", blast->actions, "action");
    if (blast->irreversible)
        buffer_printf(&out, " (%zu irreversible)", blast->irreversible);
    if (blast->records)
        write_count(&out, ", ", blast->records, "record");
    if (blast->messages)
        write_count(&out, ", ", blast->messages, "message");
    EACH (sum, blast->value)
        buffer_printf(&out, ", %.*s%s", FMT(money_text(arena, *sum)),
                      sum->currency.len ? "" : " in an unknown currency");
    if (blast->input_tokens || blast->output_tokens)
        buffer_printf(&out, ", %s%" PRIu64 " tokens in and %" PRIu64 " out",
                      blast->tokens_are_estimated ? "about " : "", blast->input_tokens, blast->output_tokens);
    return buffer_move(&out, arena);
}
