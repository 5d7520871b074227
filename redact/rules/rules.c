#include "redact/rules/rules.h"

#include "core/base/codec.h"
#include "core/wire/url.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <xxhash.h>

static const struct {
    const char *words;
    enum action action;
    enum role role;
} treatments[] = {
    {"replace id identifier", ACTION_REPLACE, ROLE_TEXT},
    {"name", ACTION_REPLACE, ROLE_NAME},
    {"email", ACTION_REPLACE, ROLE_EMAIL},
    {"phone", ACTION_REPLACE, ROLE_PHONE},
    {"card", ACTION_REPLACE, ROLE_CARD},
    {"address street", ACTION_REPLACE, ROLE_STREET},
    {"postcode", ACTION_REPLACE, ROLE_POSTCODE},
    {"birth_date birth-date", ACTION_REPLACE, ROLE_BIRTH_DATE},
    {"secret credential", ACTION_REPLACE, ROLE_SECRET},
    {"mask", ACTION_MASK},
    {"drop", ACTION_DROP},
    {"keep", ACTION_KEEP},
};

struct rules *rules_new(void)
{
    return must_alloc(sizeof(struct rules));
}

struct rules *rules_share(const struct rules *rules)
{
    struct rules *shared = (struct rules *)rules;
    if (shared)
        shared->sharers++;
    return shared;
}

void rules_free(struct rules *rules)
{
    if (!rules || rules->sharers-- > 0)
        return;
    EACH (rule, rules->patterns)
        pattern_free(rule->pattern);
    arena_free(&rules->arena);
    free(rules);
}

void rules_scope_to_case(struct rules *rules)
{
    rules->by_case = true;
}

bool rules_are_scoped_to_case(const struct rules *rules)
{
    return rules && rules->by_case;
}

struct slice rules_id(const struct rules *rules, const struct key *key, struct arena *arena)
{
    if (!rules || !rules->digest)
        return S("");
    uint8_t hash[KEY_BYTES];
    key_hash(key, "rules id", arena_printf(arena, "%" PRIx64, rules->digest), hash);
    AUTO_BUFFER struct buffer id = {0};
    hex_encode(&id, slice_at(hash, KEY_ID_CHARS / 2));
    return arena_copy(arena, buffer_slice(&id));
}

static void digest(struct rules *rules, struct slice text)
{
    rules->digest = XXH64(text.ptr, text.len, rules->digest);
}

static bool skip_word(struct slice *text, struct slice word)
{
    if (!slice_starts_with_nocase(*text, word) || !is_any_of(byte_at(*text, word.len), " :"))
        return false;
    *text = slice_trim(slice_from(*text, word.len + 1));
    return true;
}

static bool read_treatment(struct rule *rule, struct slice text, struct error *err)
{
    text = slice_trim(text);
    bool names_kind = skip_word(&text, S("replace"));
    if (names_kind)
        skip_word(&text, S("as"));
    for (size_t i = 0; i < COUNT_OF(treatments); i++) {
        if (slice_is_one_of(text, treatments[i].words) &&
            (!names_kind || treatments[i].action == ACTION_REPLACE)) {
            rule->action = treatments[i].action;
            rule->role = treatments[i].role;
            return true;
        }
    }
    error_set(err, "the rule names no known action");
    return fail_hint(err, "write replace, mask, drop or keep, or a kind to replace it as: id, name, email, "
                          "phone, card, address, postcode, birth_date or secret");
}

static struct slice folded(struct rules *rules, struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    fold(&out, text);
    return arena_copy(&rules->arena, buffer_slice(&out));
}

/* Takes `name`, `*`, `[3]`, `[*]` or `['a name']` off `rest`. */
static bool take_step(struct rules *rules, struct slice *rest, struct step *step)
{
    struct slice name;
    if (slice_skip(rest, S("["))) {
        if (!slice_contains(*rest, S("]")))
            return false;
        name = slice_cut(rest, ']');
        name = name.len ? name : S("*");
        step->is_index = digits_end(name, 0) == name.len;
    } else {
        size_t len = 0;
        while (len < rest->len && !is_any_of(rest->ptr[len], ".["))
            len++;
        name = slice_head(*rest, len);
        *rest = slice_from(*rest, len);
    }
    step->is_wildcard = slice_equal(name, S("*"));
    step->name = folded(rules, name);
    /* Filters, slices and unions would fold to a name that nothing has. */
    for (size_t i = 0; i < name.len && !step->is_wildcard; i++)
        if (is_any_of(name.ptr[i], "*?(),:]/") || (i == 0 && name.ptr[i] == '-'))
            return false;
    return step->is_wildcard || step->name.len;
}

static bool read_path(struct rules *rules, struct rule *rule, struct slice text, struct error *err)
{
    text = slice_trim(text);
    rule->sites = SITE_ANY;
    if (skip_word(&text, S("header")))
        rule->sites = SITE_HEADER;
    else if (skip_word(&text, S("query")) || slice_skip(&text, S("?")))
        rule->sites = SITE_FORM;
    bool anchored = is_any_of(byte_at(text, 1), ".[") && slice_skip(&text, S("$"));
    if (anchored && rule->sites == SITE_ANY)
        rule->sites = SITE_JSON | SITE_FORM;
    do {
        struct step step = {.at_any_depth = slice_skip(&text, S("..")) || (!anchored && !rule->steps.count)};
        slice_skip(&text, S("."));
        if (rule->steps.count == MAX_RULE_STEPS || !take_step(rules, &text, &step)) {
            error_set(err, "step %zu of the name or path cannot be read", rule->steps.count + 1);
            return fail_hint(err,
                             "write up to %d whole names, indexes or *, as in '$.customer.notes', "
                             "'items[*].owner', 'header x-member' or 'query q'",
                             MAX_RULE_STEPS);
        }
        *list_push(&rules->arena, &rule->steps) = step;
    } while (text.len);
    return true;
}

static bool read_limits(struct rules *rules, struct rule *rule, const struct rule_text *text,
                        struct error *err)
{
    if (slice_contains(text->host, S("/")) || (text->url.len && !is_any_of(text->url.ptr[0], "/*")) ||
        slice_contains(text->url, S("?"))) {
        error_set(err, "the rule's host or url could never match");
        return fail_hint(err, "give the name and the path apart, as in 'host: crm.acme.test, url: /v1/*'");
    }
    rule->host = arena_copy(&rules->arena, text->host);
    rule->url = arena_copy(&rules->arena, text->url);
    rules->has_limits |= rule_is_limited(rule);
    return true;
}

bool rules_add(struct rules *rules, const struct rule_text *text, struct error *err)
{
    struct rule rule = {0};
    if (!read_treatment(&rule, text->action, err) || !read_limits(rules, &rule, text, err))
        return false;
    digest(rules, arena_printf(&rules->arena, "%u %u %u %.*s %.*s %.*s", text->type, rule.action, rule.role,
                               FMT(rule.host), FMT(rule.url), FMT(text->selector)));
    if (text->type != RULE_PATTERN) {
        if (!read_path(rules, &rule, text->selector, err))
            return false;
        *list_push(&rules->arena, text->type == RULE_PATH ? &rules->paths : &rules->fields) = rule;
        return true;
    }
    if (rule_is_limited(&rule)) {
        error_set(err, "a pattern cannot be limited to a host or url");
        return fail_hint(err, "remove the limit, or name the field under 'paths'");
    }
    rule.pattern = pattern_compile(text->selector, err);
    if (rule.pattern)
        *list_push(&rules->arena, &rules->patterns) = rule;
    return rule.pattern;
}

bool rules_keep(struct rules *rules, struct slice value, struct error *err)
{
    struct slice key = folded(rules, value);
    if (key.len == 0)
        return fail(err, "a value to keep needs a letter or a digit");
    digest(rules, key);
    trie_put(&rules->arena, &rules->kept, key, rules);
    return true;
}

static bool glob_matches(struct slice glob, struct slice text, int flags)
{
    AUTO_ARENA struct arena arena = {0};
    return fnmatch(glob.ptr, arena_copy(&arena, text).ptr, flags) == 0;
}

bool rule_covers(const struct rule *rule, const struct message *request)
{
    if (!request)
        return false;
    if (rule->host.len && !glob_matches(rule->host, request->host, FNM_CASEFOLD) &&
        !glob_matches(rule->host, host_without_port(request->host), FNM_CASEFOLD))
        return false;
    struct slice path = target_path(request->target);
    return !rule->url.len || glob_matches(rule->url, path, FNM_LEADING_DIR) ||
           (slice_ends_with(rule->url, S("/")) && slice_starts_with(path, rule->url));
}

static bool step_matches(const struct step *wanted, const struct step *step, enum site site)
{
    struct slice name = step->name;
    return wanted->is_wildcard || slice_equal(wanted->name, name) ||
           (site == SITE_HEADER && slice_skip(&name, S("x")) && slice_equal(wanted->name, name));
}

/* Bit i of `reached` says that the path so far fits the rule's first i steps. An index may be left unsaid. */
bool rule_selects(const struct rule *rule, enum site site, const struct step *path, size_t depth)
{
    size_t count = rule->steps.count;
    if (!(rule->sites & site) || !depth ||
        !step_matches(&rule->steps.items[count - 1], &path[depth - 1], site))
        return false;
    uint64_t reached = 1;
    for (const struct step *step = path; step < path + depth; step++) {
        uint64_t next = 0;
        for (size_t i = 0; i < count; i++) {
            const struct step *wanted = &rule->steps.items[i];
            uint64_t bit = reached & (UINT64_C(1) << i);
            next |= wanted->at_any_depth || (step->is_index && !wanted->is_index) ? bit : 0;
            next |= bit && step_matches(wanted, step, site) ? bit << 1 : 0;
        }
        reached = next;
    }
    return reached >> count;
}
