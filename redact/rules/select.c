/* Which named values the field and path rules select. JSON may be cut off or malformed, as elsewhere. */
#include "core/base/json.h"
#include "redact/rules/ruling.h"

#define SPACE " \t\r\n"

struct walk {
    struct ruling *r;
    struct node *node;
    struct slice text;
    size_t at;
    struct arena scratch;
    LIST(struct step) path;
};

static void push_step(struct walk *w, struct slice name, bool is_index)
{
    AUTO_BUFFER struct buffer folded = {0};
    fold(&folded, name);
    *list_push(&w->scratch, &w->path) =
        (struct step){arena_copy(&w->scratch, buffer_slice(&folded)), is_index};
}

/*
 * A limited rule also holds wherever the case quotes the same value under the same name. Otherwise a model's
 * history would keep what a tool's response lost.
 */
static bool limit_allows(struct walk *w, const struct rule *rule, struct part value)
{
    struct ruling *r = w->r;
    if (!rule_is_limited(rule))
        return !r->teaching;
    if (r->teaching && !rule_covers(rule, r->request))
        return false;
    AUTO_BUFFER struct buffer key = {0};
    buffer_printf(&key, "%p ", (const void *)rule);
    fold(&key, encoding_decode(&w->scratch, value.encoding, value.raw));
    bool known = map_get(&r->limited, buffer_slice(&key));
    if (r->teaching && !known)
        map_put(&r->limited, arena_copy(r->tree->arena, buffer_slice(&key)), r);
    return known && !r->teaching;
}

/* The value that starts at `at`; a string's is its inside. */
static struct part value_at(struct slice text, size_t at, const char *enders)
{
    char first = byte_at(text, at);
    if (first == '{' || first == '[')
        return (struct part){json_bracket(slice_from(text, at))};
    bool quoted = first == '"' || first == '\'';
    size_t end = at + quoted;
    while (end < text.len && (quoted ? text.ptr[end] != first : !is_any_of(text.ptr[end], enders)))
        end += quoted && text.ptr[end] == '\\' ? 2 : 1;
    struct slice raw = slice_between(text, at + quoted, end);
    return quoted ? (struct part){raw, ENCODING_JSON} : (struct part){slice_trim(raw)};
}

/* `value` is NULL for the JSON value that comes next, which is measured only if that is needed. */
static const struct rule *rule_for(struct walk *w, enum site site, const struct part *value)
{
    const struct rules *rules = w->r->rules;
    for (size_t i = 0; i < rules->paths.count + rules->fields.count; i++) {
        const struct rule *rule =
            i < rules->paths.count ? &rules->paths.items[i] : &rules->fields.items[i - rules->paths.count];
        if (!rule_selects(rule, site, w->path.items, w->path.count))
            continue;
        struct part measured = value ? *value : (struct part){0};
        if (!value && rule_is_limited(rule))
            measured = value_at(w->text, w->at, ",]}");
        if (limit_allows(w, rule, measured))
            return rule;
    }
    return NULL;
}

static struct part take_value(struct walk *w, const char *enders)
{
    struct part value = value_at(w->text, w->at, enders);
    size_t end = (size_t)(value.raw.ptr - w->text.ptr) + value.raw.len + (value.encoding == ENCODING_JSON);
    w->at = min_size(max_size(end, w->at + 1), w->text.len);
    return value;
}

static void walk_bracket(struct walk *w, const struct rule *inherited);

static void walk_value(struct walk *w, const struct rule *rule)
{
    bool is_bracket = is_any_of(byte_at(w->text, w->at), "{[");
    bool goes_whole = rule && (rule->action == ACTION_MASK || rule->action == ACTION_DROP);
    if (is_bracket && !goes_whole && w->path.count <= JSON_MAX_DEPTH) {
        walk_bracket(w, rule);
        return;
    }
    struct part value = take_value(w, ",]}");
    bool is_bare = value.encoding == ENCODING_NONE;
    if (!rule || (is_bare && slice_is_one_of(value.raw, goes_whole ? "null" : "null true false")))
        return;
    if (is_bare && rule->action == ACTION_REPLACE && is_digit(byte_at(value.raw, value.raw.ptr[0] == '-')) &&
        skip_any_of(value.raw, 0, "0123456789.+-eE") == value.raw.len)
        value.raw.len = skip_any_of(value.raw, 0, "0123456789.-"); /* an exponent's letter must stay */
    override_value(w->r, w->node, rule, value, is_bare ? "\"" : "");
}

/* Takes a member's name and colon, if that is what comes next. */
static struct slice take_key(struct walk *w)
{
    size_t start = w->at;
    if (is_any_of(byte_at(w->text, start), "{["))
        return S("");
    struct part key = take_value(w, ":,]}");
    w->at = skip_any_of(w->text, w->at, SPACE);
    bool is_key = byte_at(w->text, w->at) == ':';
    w->at = is_key ? skip_any_of(w->text, w->at + 1, SPACE) : start;
    return is_key ? encoding_decode(&w->scratch, key.encoding, key.raw) : S("");
}

static void walk_bracket(struct walk *w, const struct rule *inherited)
{
    bool is_object = w->text.ptr[w->at++] == '{', any_stays = false;
    for (size_t index = 0;; index++) {
        size_t last_end = w->at, start = skip_any_of(w->text, w->at, "," SPACE);
        w->at = start;
        if (start == w->text.len || is_any_of(w->text.ptr[start], "]}"))
            break;
        push_step(w, is_object ? take_key(w) : arena_printf(&w->scratch, "%zu", index), !is_object);
        const struct rule *rule = rule_for(w, SITE_JSON, NULL);
        if (w->at < w->text.len && !is_any_of(w->text.ptr[w->at], ",]}"))
            walk_value(w, rule ? rule : inherited);
        w->path.count--;
        /* A member goes with the comma before it, or with the one after it if it would come first. */
        if (!rule || rule->action != ACTION_DROP)
            any_stays = true;
        else
            override_with(w->r, w->node, ACTION_DROP,
                          any_stays ? slice_between(w->text, last_end, w->at)
                                    : slice_between(w->text, start, skip_any_of(w->text, w->at, "," SPACE)),
                          S(""));
    }
    w->at = min_size(w->at + 1, w->text.len);
}

/* The name may be a path, "customer[notes]", and a rule for any start of it holds. */
static void walk_field(struct walk *w, const struct named *field)
{
    const struct rule *rule = NULL;
    for (size_t at = 0; at < field->name.len && w->path.count <= JSON_MAX_DEPTH;) {
        size_t end = at;
        while (end < field->name.len && !is_any_of(field->name.ptr[end], ".[]"))
            end++;
        push_step(w, slice_between(field->name, at, end), digits_end(field->name, at) == end);
        const struct rule *inner = rule_for(w, field->site, &field->value);
        rule =
            inner && (!rule || rule->action == ACTION_KEEP || rule->action == ACTION_REPLACE) ? inner : rule;
        at = skip_any_of(field->name, end, ".[]");
    }
    w->path.count = 0;
    if (!rule)
        return;
    override_value(w->r, w->node, rule, field->value, "");
    if (rule->action != ACTION_DROP)
        return;
    override_with(w->r, w->node, ACTION_DROP, field->whole, S(""));
    if (w->node->ruled->header)
        w->node->ruled->header->name = S("");
}

void select_named_values(struct ruling *r, struct node *node)
{
    struct walk w = {r, node};
    EACH (named, node->ruled->named) {
        w.text = named->whole;
        w.at = 0;
        if (named->name.len)
            walk_field(&w, named);
        else if (named->site == SITE_JSON && is_any_of(byte_at(w.text, 0), "{["))
            walk_bracket(&w, NULL);
    }
    arena_free(&w.scratch);
}
