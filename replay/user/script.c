/* Reads a scenario's `user`. */
#include "replay/user/script.h"

enum { MAX_FACTS = 100, MAX_STATES = 100, MAX_LINE_BYTES = 4096, DEFAULT_PATIENCE = 2, DEFAULT_TURNS = 12 };

struct reading {
    const struct settings *s;
    struct user_script *script;
    bool has_end;
    struct error *err;
};

static bool refuse(const struct reading *r, const struct yaml *node, const char *cause, const char *hint)
{
    error_set(r->err, "%s", cause);
    error_hint(r->err, "%s", hint);
    return settings_blame(r->s, node, r->err);
}

size_t script_find_fact(const struct user_script *script, struct slice name)
{
    for (size_t i = 0; i < script->facts.count; i++)
        if (settings_key_is(name, script->facts.items[i].name.ptr))
            return i;
    return NOT_FOUND;
}

static size_t name_span(struct slice text)
{
    size_t len = 0;
    while (len < text.len &&
           (is_alnum(text.ptr[len]) || text.ptr[len] == '_' || text.ptr[len] == '-' || text.ptr[len] & 0x80))
        len++;
    return len;
}

bool next_placeholder(struct slice *rest, struct slice *before, struct slice *name)
{
    for (size_t at = 0; at < rest->len; at++) {
        struct slice after = slice_from(*rest, at + 1);
        size_t len = rest->ptr[at] == '{' ? name_span(after) : 0;
        if (len && slice_starts_with(slice_from(after, len), S("}"))) {
            *before = slice_head(*rest, at);
            *name = slice_head(after, len);
            *rest = slice_from(after, len + 1);
            return true;
        }
    }
    return false;
}

static bool read_line(const struct reading *r, const struct yaml *node, struct slice *line)
{
    *line = slice_trim(yaml_text(node));
    if (!line->len)
        return refuse(r, node, "words are needed here",
                      "put them in quotes if they start with a brace or hold a colon");
    return line->len <= MAX_LINE_BYTES || refuse(r, node, "this is longer than 4,096 bytes", "shorten it");
}

/* `otherwise` may be empty. */
static bool read_saying(const struct reading *r, const struct yaml *node, struct slice otherwise,
                        struct saying *saying)
{
    saying->number = r->script->sayings++;
    EACH_SETTING (item, node) {
        struct slice *line = list_push(r->s->arena, &saying->choices);
        if (!read_line(r, item, line))
            return false;
        for (struct slice rest = *line, before, name; next_placeholder(&rest, &before, &name);)
            if (script_find_fact(r->script, name) == NOT_FOUND)
                return refuse(r, item, "this line has a {name} that is no fact", "add it under 'facts'");
    }
    if (!saying->choices.count && otherwise.len)
        *list_push(r->s->arena, &saying->choices) = otherwise;
    return true;
}

static bool read_cues(const struct reading *r, const struct yaml *node, slice_list *cues)
{
    EACH_SETTING (item, node) {
        struct slice cue = *list_push(r->s->arena, cues) = cue_of(r->s->arena, slice_trim(yaml_text(item)));
        if (!cue.len)
            return refuse(r, item, "this cue has no word", "give a phrase, such as: order number");
    }
    return !node || cues->count || settings_must_be(r->s, node, "a phrase, or a list of them", r->err);
}

static bool read_fact(const struct reading *r, const struct yaml *node, struct fact *fact)
{
    enum { VALUE, ASKED_BY, SAY, KEYS };
    static const char *const keys[] = {"value", "asked_by", "say", NULL};
    const struct yaml *m[KEYS] = {0};
    if (node->type == YAML_TEXT)
        m[VALUE] = node;
    else if (!settings_sort(r->s, node, keys, m, r->err))
        return false;
    if (!m[VALUE])
        return refuse(r, node, "a fact needs a value", "write it as {value: 7, asked_by: [order number]}");
    if (!m[ASKED_BY])
        *list_push(r->s->arena, &fact->cues) = cue_words(r->s->arena, fact->name);
    return read_line(r, m[VALUE], &fact->value) && read_cues(r, m[ASKED_BY], &fact->cues) &&
           read_saying(r, m[SAY], arena_printf(r->s->arena, "{%s}", fact->name.ptr), &fact->saying);
}

static bool check_names(const struct reading *r, const struct yaml *map, size_t most)
{
    if (map->type != YAML_MAP && map->type != YAML_NULL)
        return settings_must_be(r->s, map, "names, each with a value", r->err);
    size_t count = 0;
    EACH_YAML (member, map) {
        struct slice name = member->key->text;
        if (++count > most)
            return refuse(r, member->key, "there are more than 100 of these", "split the scenario");
        if (name_span(name) != name.len || !cue_of(r->s->arena, name).len)
            return refuse(r, member->key, "this name is not one word", "join its words with underscores");
        if (!settings_check_once(r->s, map, member, r->err))
            return false;
    }
    return true;
}

/* All are named first, since one's line may give another. */
static bool read_facts(const struct reading *r, const struct yaml *node)
{
    if (!check_names(r, node, MAX_FACTS))
        return false;
    EACH_YAML (member, node)
        list_push(r->s->arena, &r->script->facts)->name = member->key->text;
    size_t index = 0;
    EACH_YAML (member, node)
        if (!read_fact(r, member, &r->script->facts.items[index++]))
            return false;
    return true;
}

static bool read_confirmation(const struct reading *r, const struct yaml *node)
{
    enum { ASKED_BY, SAY, KEYS };
    static const char *const keys[] = {"asked_by", "say", NULL};
    const struct yaml *m[KEYS] = {0};
    if (!settings_sort(r->s, node, keys, m, r->err))
        return false;
    if (!m[ASKED_BY])
        return refuse(r, node, "'confirm' needs the words that ask for it", "add asked_by: [shall I]");
    return read_cues(r, m[ASKED_BY], &r->script->confirmation.cues) &&
           read_saying(r, m[SAY], S("Yes."), &r->script->confirmation.saying);
}

static bool read_state_name(const struct reading *r, const struct yaml *node, size_t *state)
{
    for (*state = 0; *state < r->script->states.count; ++*state)
        if (settings_key_is(yaml_text(node), r->script->states.items[*state].name.ptr))
            return true;
    return refuse(r, node, "there is no such state", "name one of those under 'states'");
}

static bool read_deeds(const struct reading *r, const struct yaml *node, struct rule *rule)
{
    EACH_SETTING (item, node) {
        struct deed *deed = list_push(r->s->arena, &rule->if_did);
        if (!read_line(r, item, &deed->name))
            return false;
        if (!request_pattern_parse(deed->name, &deed->pattern, r->err))
            return settings_blame(r->s, item, r->err);
    }
    return !node || rule->if_did.count || settings_must_be(r->s, node, "a tool, or a list of them", r->err);
}

static bool read_changes(const struct reading *r, const struct yaml *node, struct rule *rule)
{
    if (!check_names(r, node, MAX_FACTS))
        return false;
    EACH_YAML (member, node) {
        struct change *change = list_push(r->s->arena, &rule->changes);
        change->fact = script_find_fact(r->script, member->key->text);
        if (change->fact == NOT_FOUND)
            return refuse(r, member->key, "there is no such fact", "give it a first value under 'facts'");
        if (!read_line(r, member, &change->value))
            return false;
    }
    return true;
}

static bool read_turns(const struct reading *r, const struct yaml *node, uint64_t *turns)
{
    return !node || (settings_count(r->s, node, turns, r->err) &&
                     ((*turns >= 1 && *turns <= USER_MAX_TURNS) ||
                      settings_must_be(r->s, node, "a number from 1 to 200", r->err)));
}

static bool read_rule(struct reading *r, const struct yaml *node, struct rule *rule)
{
    enum { IF_SAID, UNLESS_SAID, IF_DID, AFTER_TURNS, TIMES, CHANGE, SAY, GO, END, KEYS };
    static const char *const keys[] = {"if_said", "unless_said", "if_did", "after_turns", "times",
                                       "change",  "say",         "go",     "end",         NULL};
    const struct yaml *m[KEYS] = {0};
    rule->next_state = NOT_FOUND;
    if (!settings_sort(r->s, node, keys, m, r->err))
        return false;
    rule->times = m[AFTER_TURNS] || m[CHANGE];
    if (!read_cues(r, m[IF_SAID], &rule->if_said) || !read_cues(r, m[UNLESS_SAID], &rule->unless_said) ||
        !read_deeds(r, m[IF_DID], rule) || !read_turns(r, m[AFTER_TURNS], &rule->after_turns) ||
        !read_turns(r, m[TIMES], &rule->times) || (m[CHANGE] && !read_changes(r, m[CHANGE], rule)) ||
        !read_saying(r, m[SAY], S(""), &rule->saying) ||
        (m[GO] && !read_state_name(r, m[GO], &rule->next_state)) ||
        !settings_flag(r->s, m[END], &rule->ends, r->err))
        return false;
    r->has_end = r->has_end || rule->ends;
    return rule->saying.choices.count || m[GO] || rule->changes.count || rule->ends ||
           refuse(r, node, "this rule does nothing", "give it 'say', 'change', 'go' or 'end: true'");
}

static bool read_rules(struct reading *r, const struct yaml *node, rule_list *rules)
{
    EACH_SETTING (item, node)
        if (!read_rule(r, item, list_push(r->s->arena, rules)))
            return false;
    return true;
}

static bool read_states(struct reading *r, const struct yaml *node, bool are_required)
{
    if (!check_names(r, node, MAX_STATES))
        return false;
    EACH_YAML (member, node)
        *list_push(r->s->arena, &r->script->states) =
            (struct user_state){.name = member->key->text, .is_required = are_required};
    size_t index = 0;
    EACH_YAML (member, node)
        if (!read_rules(r, member, &r->script->states.items[index++].rules))
            return false;
    return true;
}

static bool read_required(const struct reading *r, const struct yaml *node)
{
    EACH_SETTING (item, node) {
        size_t state;
        if (!read_state_name(r, item, &state))
            return false;
        r->script->states.items[state].is_required = true;
    }
    return true;
}

static bool read_script(struct reading *r, const struct yaml *section)
{
    enum { PERSONA, GOAL, OPENING, FACTS, CONFIRM, ALWAYS, STATES, REACH, FALLBACK, PATIENCE, TURNS, KEYS };
    static const char *const keys[] = {"persona", "goal",       "opening",  "facts",    "confirm",   "always",
                                       "states",  "must_reach", "fallback", "patience", "max_turns", NULL};
    const struct yaml *m[KEYS] = {0};
    struct user_script *script = r->script;
    if (!settings_sort(r->s, section, keys, m, r->err) ||
        !settings_text(r->s, m[PERSONA], &script->persona, r->err) ||
        !settings_text(r->s, m[GOAL], &script->goal, r->err) || (m[FACTS] && !read_facts(r, m[FACTS])) ||
        !read_saying(r, m[OPENING], S(""), &script->opening) ||
        !read_saying(r, m[FALLBACK], S("Sorry, I don't understand."), &script->fallback) ||
        (m[CONFIRM] && !read_confirmation(r, m[CONFIRM])) ||
        (m[STATES] && !read_states(r, m[STATES], !m[REACH])) || !read_rules(r, m[ALWAYS], &script->always) ||
        !read_required(r, m[REACH]) || !settings_count(r->s, m[PATIENCE], &script->patience, r->err) ||
        !read_turns(r, m[TURNS], &script->max_turns))
        return false;
    if (!script->opening.choices.count)
        return refuse(r, section, "the user has nothing to open with",
                      "add 'opening: I would like a refund.'");
    return r->has_end || refuse(r, section, "the user's script has no end",
                                "add a rule such as 'always: [{if_did: refund, end: true}]'");
}

const struct user_script *user_script_read(const struct settings *s, const struct yaml *section,
                                           struct error *err)
{
    struct user_script *script = arena_new(s->arena, struct user_script);
    *script = (struct user_script){.patience = DEFAULT_PATIENCE, .max_turns = DEFAULT_TURNS};
    return read_script(&(struct reading){.s = s, .script = script, .err = err}, section) ? script : NULL;
}
