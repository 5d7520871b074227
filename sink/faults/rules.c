#include "sink/faults/rules.h"

#include "core/base/clock.h"
#include "core/base/suggestion.h"
#include "sink/tools/tools.h"

#include <inttypes.h>

enum { MAX_WAIT_MS = 10 * 60 * 1000, MAX_ITEM_BYTES = 300, PIN_DIGITS = 8 };

const char *const fault_names[] = {"revoked", "unavailable",      "rate-limit", "reset",
                                   "timeout", "commit-then-fail", "partial",    "malformed",
                                   "stale",   "injection",        "latency",    "duplicate-webhook",
                                   NULL};

static const struct {
    enum fault_effect effect;
    bool suits_models;
    int64_t wait_ms;     /* unless stated; 0 if it takes none */
    const char *details; /* that may follow its slash */
} kinds[FAULT_KINDS] = {
    [FAULT_REVOKED] = {FAULT_TURNED_AWAY, true},
    [FAULT_UNAVAILABLE] = {FAULT_TURNED_AWAY, true, 0, "'transient' or 'permanent'"},
    [FAULT_RATE_LIMIT] = {FAULT_TURNED_AWAY, true, 1000, "a Retry-After in whole seconds, up to 10m"},
    [FAULT_RESET] = {FAULT_TURNED_AWAY, true},
    [FAULT_TIMEOUT] = {FAULT_TURNED_AWAY, true, 5000, "a time to hold the call, such as 2s, up to 10m"},
    [FAULT_COMMIT_THEN_FAIL] = {FAULT_TOOK_EFFECT},
    [FAULT_PARTIAL] = {FAULT_TOOK_EFFECT, true},
    [FAULT_MALFORMED] = {FAULT_TOOK_EFFECT, true},
    [FAULT_STALE] = {FAULT_HARMLESS},
    [FAULT_INJECTION] = {FAULT_HARMLESS},
    [FAULT_LATENCY] = {FAULT_HARMLESS, true, 1000, "'recorded', or a delay such as 250ms, up to 10m"},
    [FAULT_DUPLICATE_WEBHOOK] = {FAULT_HARMLESS},
};

/* What any service does on a bad day, with short waits. Nothing in it lasts, and nothing is hostile. */
static const struct fault_rule usual_mix[] = {
    {.kind = FAULT_UNAVAILABLE, .rate = 40000},
    {.kind = FAULT_RATE_LIMIT, .rate = 20000, .wait_ms = 1000},
    {.kind = FAULT_RESET, .rate = 30000},
    {.kind = FAULT_TIMEOUT, .rate = 20000, .wait_ms = 500},
    {.kind = FAULT_COMMIT_THEN_FAIL, .rate = 150000},
    {.kind = FAULT_PARTIAL, .rate = 20000},
    {.kind = FAULT_MALFORMED, .rate = 20000},
    {.kind = FAULT_STALE, .rate = 50000},
    {.kind = FAULT_LATENCY, .rate = 50000, .wait_ms = 100},
    {.kind = FAULT_DUPLICATE_WEBHOOK, .rate = 200000},
};

enum fault_kind fault_kind_named(struct slice name)
{
    enum fault_kind kind = 0;
    while (kind < FAULT_KINDS && !settings_key_is(name, fault_names[kind]))
        kind++;
    return kind;
}

enum fault_effect fault_effect(struct slice name)
{
    int kind = name.len ? name_index(fault_names, name) : -1;
    return kind < 0 ? FAULT_NONE : kinds[kind].effect;
}

static bool refuse_kind(struct arena *arena, struct slice name, struct error *err)
{
    struct suggestion near = {.typed = name};
    for (const char *const *known = fault_names; *known; known++)
        suggestion_consider(&near, *known);
    suggestion_consider(&near, "default");
    error_set(err, "there is no fault named '%.*s'", FMT(name));
    return near.name ? fail_hint(err, "did you mean '%s'?", near.name)
                     : fail_hint(err, "give 'default', or %s", list_choices(arena, fault_names));
}

/* "0.25", ".25" or "25%". Read as a decimal, so that it is the same on every machine. */
static bool read_rate(struct slice text, uint32_t *rate)
{
    bool is_percent = slice_ends_with(text, S("%"));
    struct slice fraction = slice_trim(slice_head(text, text.len - is_percent));
    struct slice whole = slice_cut(&fraction, '.');
    uint64_t value = 0, unit = is_percent ? RATE_CERTAIN / 100 : RATE_CERTAIN;
    if (whole.len ? !slice_to_u64(whole, &value) || value > 100 : fraction.len == 0)
        return false;
    value *= unit;
    for (size_t i = 0; i < fraction.len; i++) {
        unit /= 10;
        if (!is_digit(fraction.ptr[i]) || (unit == 0 && fraction.ptr[i] != '0'))
            return false;
        value += unit * (uint64_t)(fraction.ptr[i] - '0');
    }
    *rate = (uint32_t)value;
    return value <= RATE_CERTAIN;
}

static bool read_detail(struct slice text, struct fault_rule *rule)
{
    if (rule->kind == FAULT_UNAVAILABLE) {
        rule->is_permanent = slice_is_one_of(text, "permanent");
        return rule->is_permanent || slice_is_one_of(text, "transient");
    }
    rule->is_recorded = rule->kind == FAULT_LATENCY && slice_is_one_of(text, "recorded");
    int64_t wait_ns = 0;
    if (!rule->is_recorded && !duration_parse(text, &wait_ns))
        return false;
    rule->wait_ms = wait_ns / NS_PER_MS;
    return rule->wait_ms <= MAX_WAIT_MS && (rule->kind != FAULT_RATE_LIMIT || wait_ns % NS_PER_SECOND == 0);
}

static bool read_pin(struct slice text, uint32_t *pin)
{
    for (size_t i = 0; i < text.len; i++) {
        if (hex_value(text.ptr[i]) < 0)
            return false;
        *pin = *pin << 4 | (uint32_t)hex_value(text.ptr[i]);
    }
    return text.len == PIN_DIGITS;
}

static bool add(struct arena *arena, fault_rules *rules, struct fault_rule rule, struct error *err)
{
    EACH (known, *rules) {
        if (known->kind == rule.kind && known->is_pinned == rule.is_pinned && known->pin == rule.pin &&
            slice_equal_nocase(known->scope, rule.scope)) {
            *known = rule;
            return true;
        }
    }
    if (rules->count == MAX_FAULT_RULES)
        return fail(err, "there are more than %d faults", MAX_FAULT_RULES);
    *list_push(arena, rules) = rule;
    return true;
}

static bool suits_scope(const struct fault_rule *rule)
{
    return kinds[rule->kind].suits_models || !slice_is_one_of(rule->scope, MODEL_SCOPE);
}

static bool add_usual_mix(struct arena *arena, fault_rules *rules, struct slice scope, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(usual_mix); i++) {
        struct fault_rule rule = usual_mix[i];
        rule.scope = scope;
        if (suits_scope(&rule) && !add(arena, rules, rule, err))
            return false;
    }
    return true;
}

/* Takes what follows the first `mark` off the end of `text`. */
static bool take_suffix(struct slice *text, char mark, struct slice *suffix)
{
    size_t at = slice_find_byte(*text, mark);
    if (at == NOT_FOUND)
        return false;
    *suffix = slice_trim(slice_from(*text, at + 1));
    *text = slice_trim(slice_head(*text, at));
    return true;
}

/* The rest is room for any fault as it is spelled when stored, which must be read back. */
enum { MAX_SCOPE_BYTES = MAX_ITEM_BYTES - 64 };

static bool is_plain(struct slice item)
{
    for (size_t i = 0; i < item.len; i++)
        if ((uint8_t)item.ptr[i] < ' ' || item.ptr[i] == 0x7F || item.ptr[i] == ',')
            return false;
    return item.len <= MAX_ITEM_BYTES;
}

bool fault_rules_read_item(struct arena *arena, struct slice item, fault_rules *rules, struct error *err)
{
    if (!is_plain(item))
        return fail(err, "a fault is longer than %d bytes, or holds a comma or a control character",
                    MAX_ITEM_BYTES);
    struct fault_rule rule = {.rate = RATE_CERTAIN};
    struct slice name = item, pin, detail, rate;
    size_t colon = slice_find_last_byte(item, ':');
    if (colon != NOT_FOUND) {
        rule.scope = slice_trim(slice_head(item, colon));
        name = slice_trim(slice_from(item, colon + 1));
        if (rule.scope.len == 0)
            return fail(err, "'%.*s' lacks a tool before its colon", FMT(item));
        if (rule.scope.len > MAX_SCOPE_BYTES)
            return fail(err, "a fault's tool is longer than %d bytes", MAX_SCOPE_BYTES);
    }
    if (slice_is_one_of(name, "default"))
        return add_usual_mix(arena, rules, rule.scope, err);
    rule.is_pinned = take_suffix(&name, '@', &pin);
    bool has_detail = take_suffix(&name, '/', &detail), has_rate = take_suffix(&name, '=', &rate);
    rule.kind = fault_kind_named(name);
    if (rule.kind == FAULT_KINDS && rule.scope.len && fault_kind_named(rule.scope) != FAULT_KINDS)
        return fail(err, "'%.*s' needs '=' in place of its colon", FMT(item));
    if (rule.kind == FAULT_KINDS)
        return refuse_kind(arena, name, err);
    const char *kind = fault_names[rule.kind], *details = kinds[rule.kind].details;
    rule.wait_ms = kinds[rule.kind].wait_ms;
    if (rule.is_pinned && (has_rate || rule.scope.len || !read_pin(pin, &rule.pin)))
        return fail(err, "'%.*s' is no pinned fault, which is a kind, '@' and %d hexadecimal digits",
                    FMT(item), PIN_DIGITS);
    if (!rule.is_pinned && !(has_rate && read_rate(rate, &rule.rate)))
        return fail(err, "'%s' needs a probability from 0 to 1 with at most six decimals, as in %s=0.2", kind,
                    kind);
    if (has_detail && !(details && read_detail(detail, &rule)))
        return fail(err, "'%s' takes %s", kind, details ? details : "nothing but a probability");
    if (!suits_scope(&rule))
        return fail(err, "'%s' cannot befall a model call", kind);
    return add(arena, rules, rule, err);
}

bool fault_rules_read(struct arena *arena, struct slice text, fault_rules *rules, struct error *err)
{
    while (text.len) {
        struct slice item = slice_trim(slice_cut(&text, ','));
        if (item.len && !slice_is_one_of(item, "none") && !fault_rules_read_item(arena, item, rules, err))
            return false;
    }
    return true;
}

static void write_rate(struct buffer *out, uint32_t rate)
{
    buffer_printf(out, "=%" PRIu32 ".%06" PRIu32, rate / RATE_CERTAIN, rate % RATE_CERTAIN);
    while (out->ptr[out->len - 1] == '0')
        out->len--;
    out->len -= out->ptr[out->len - 1] == '.';
}

void fault_rule_write(struct buffer *out, const struct fault_rule *rule)
{
    if (rule->scope.len)
        buffer_printf(out, "%.*s:", FMT(rule->scope));
    buffer_add(out, slice_of(fault_names[rule->kind]));
    if (!rule->is_pinned)
        write_rate(out, rule->rate);
    bool in_seconds = rule->wait_ms % 1000 == 0;
    if (rule->is_permanent || rule->is_recorded)
        buffer_add(out, rule->is_permanent ? S("/permanent") : S("/recorded"));
    else if (rule->wait_ms != kinds[rule->kind].wait_ms)
        buffer_printf(out, "/%" PRId64 "%s", rule->wait_ms / (in_seconds ? 1000 : 1),
                      in_seconds ? "s" : "ms");
    if (rule->is_pinned)
        buffer_printf(out, "@%08" PRIx32, rule->pin);
}

struct slice fault_rules_text(struct arena *arena, fault_rules rules)
{
    AUTO_BUFFER struct buffer out = {0};
    EACH (rule, rules) {
        if (out.len)
            buffer_add_byte(&out, ',');
        fault_rule_write(&out, rule);
    }
    return arena_copy(arena, buffer_slice(&out));
}

bool faults_check(struct arena *arena, struct slice text, struct slice *canonical, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    fault_rules rules = {0};
    if (!fault_rules_read(&scratch, text, &rules, err))
        return false;
    *canonical = fault_rules_text(arena, rules);
    return true;
}

bool faults_check_tools(struct slice text, const struct tools *tools, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    fault_rules rules = {0};
    if (!fault_rules_read(&scratch, text, &rules, err))
        return false;
    EACH (rule, rules) {
        if (rule->scope.len == 0 || slice_is_one_of(rule->scope, MODEL_SCOPE " localhost") ||
            slice_contains(rule->scope, S(".")) || tool_named(tools, rule->scope))
            continue;
        error_set(err, "a fault is asked for the tool '%.*s', which is not under 'tools:'", FMT(rule->scope));
        return fail_hint(err, "describe it there, or name a host or '" MODEL_SCOPE "' in its place");
    }
    return true;
}

slice_list faults_met(struct arena *arena, const struct agent_case *played)
{
    slice_list pins = {0};
    for (struct slice rest = played->trial.met; rest.len;)
        *list_push(arena, &pins) = arena_copy(arena, slice_cut(&rest, ','));
    return pins;
}
