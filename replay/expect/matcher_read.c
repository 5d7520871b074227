/* Matchers from YAML, and back into words. */
#include "core/base/suggestion.h"
#include "replay/expect/matcher.h"
#include "replay/expect/regex.h"

enum word {
    EQUALS,
    CONTAINS,
    NOT_CONTAINS,
    MATCHES,
    NOT_MATCHES,
    ABOVE,
    BELOW,
    AT_LEAST,
    AT_MOST,
    ONE_OF,
    ABSENT,
    NOT,
    NO_WORD
};

const char *const matcher_words[] = {"equals", "contains", "not_contains", "matches", "not_matches", "above",
                                     "below",  "at_least", "at_most",      "one_of",  "absent",      "not",
                                     NULL};

/* What other tools call a matcher. Taken for a field, it would make a `forbid` that never fits. */
#define FOREIGN_WORDS \
    "gt gte lt lte eq ne in over under greater_than less_than more_than regex includes any_of is_not"

static enum word word_of(const struct yaml *member)
{
    enum word word = EQUALS;
    while (word < NO_WORD && !settings_key_is(member->key->text, matcher_words[word]))
        word++;
    return word;
}

static struct matcher *add_part(const struct settings *s, struct matcher *m, enum matcher_kind kind)
{
    struct matcher *part = list_push(s->arena, &m->parts);
    part->kind = kind;
    return part;
}

static bool read_parts(const struct settings *s, const struct yaml *list, struct matcher *m,
                       struct error *err)
{
    EACH_YAML (item, list)
        if (!matcher_read(s, item, add_part(s, m, MATCH_EQUALS), err))
            return false;
    return true;
}

static bool read_search(const struct settings *s, const struct yaml *item, bool is_regex, struct matcher *m,
                        struct error *err)
{
    if (!is_regex && item->type == YAML_MAP) {
        m->kind = MATCH_ELEMENT;
        return matcher_read(s, item, add_part(s, m, MATCH_EQUALS), err);
    }
    m->kind = is_regex ? MATCH_REGEX : MATCH_CONTAINS;
    if (!settings_text(s, item, &m->text, err))
        return false;
    m->regex = (is_regex ? regex_new : regex_of_words)(s->arena, m->text, err);
    return m->regex || settings_blame(s, item, err);
}

static bool read_searches(const struct settings *s, const struct yaml *member, enum word word,
                          struct matcher *all, struct error *err)
{
    if (!settings_first(member))
        return settings_must_be(s, member, "text, or a list of texts", err);
    EACH_SETTING (item, member) {
        struct matcher *parent = word == CONTAINS || word == MATCHES ? all : add_part(s, all, MATCH_NOT);
        if (!read_search(s, item, word >= MATCHES, add_part(s, parent, MATCH_EQUALS), err))
            return false;
    }
    return true;
}

static bool is_lower_bound(const struct matcher *m)
{
    return m->kind == MATCH_ABOVE || m->kind == MATCH_AT_LEAST;
}

static bool excludes(const struct matcher *a, const struct matcher *b)
{
    if (is_lower_bound(a) && (b->kind == MATCH_BELOW || b->kind == MATCH_AT_MOST))
        return decimal_compare(a->bound, b->bound) >= (a->kind == MATCH_AT_LEAST && b->kind == MATCH_AT_MOST);
    if (a->kind == MATCH_ABSENT)
        return b->kind < MATCH_ABSENT;
    const struct matcher *denied = b->kind == MATCH_NOT ? b->parts.items : NULL;
    return denied && a->kind == MATCH_CONTAINS && denied->kind == MATCH_CONTAINS &&
           slice_find_nocase(a->text, denied->text) != NOT_FOUND;
}

static bool read_word(const struct settings *s, const struct yaml *member, struct matcher *all,
                      struct error *err)
{
    enum word word = word_of(member);
    bool flag = false;
    struct matcher *part;
    switch (word) {
    case EQUALS:
        if (member->type != YAML_TEXT)
            return matcher_read(s, member, add_part(s, all, MATCH_EQUALS), err);
        add_part(s, all, MATCH_EQUALS)->text = member->text;
        return true;
    case CONTAINS:
    case NOT_CONTAINS:
    case MATCHES:
    case NOT_MATCHES:
        return read_searches(s, member, word, all, err);
    case ABOVE:
    case BELOW:
    case AT_LEAST:
    case AT_MOST:
        part = add_part(s, all, (enum matcher_kind)(MATCH_ABOVE + (word - ABOVE)));
        part->text = yaml_text(member);
        return decimal_parse(part->text, &part->bound) || settings_must_be(s, member, "a number", err);
    case ONE_OF:
        if (member->type != YAML_LIST || !member->first)
            return settings_must_be(s, member, "a list of values", err);
        return read_parts(s, member, add_part(s, all, MATCH_ONE_OF), err);
    case ABSENT:
        if (!settings_flag(s, member, &flag, err))
            return false;
        add_part(s, flag ? all : add_part(s, all, MATCH_NOT), MATCH_ABSENT);
        return true;
    case NOT:
        return matcher_read(s, member, add_part(s, add_part(s, all, MATCH_NOT), MATCH_EQUALS), err);
    case NO_WORD:
        break;
    }
    return settings_refuse_key(s, member, matcher_words, err);
}

bool matcher_read_word(const struct settings *s, const struct yaml *member, struct matcher *all,
                       struct error *err)
{
    enum { MAX_PARTS = 1000 };
    all->kind = MATCH_ALL;
    if (!read_word(s, member, all, err))
        return false;
    if (all->parts.count > MAX_PARTS)
        return settings_must_be(s, member, "a list of at most 1000", err);
    EACH (a, all->parts) {
        EACH (b, all->parts) {
            if (!excludes(a, b))
                continue;
            error_set(err, "no value can be both %.*s and %.*s", FMT(matcher_text(s->arena, a)),
                      FMT(matcher_text(s->arena, b)));
            error_hint(err, "all of these must hold at once; for a choice, use 'one_of'");
            return settings_blame(s, member->key, err);
        }
    }
    return true;
}

static bool read_words(const struct settings *s, const struct yaml *map, struct matcher *m, struct error *err)
{
    EACH_YAML (member, map)
        if (!matcher_read_word(s, member, m, err))
            return false;
    return true;
}

static bool resembles_word(struct slice key)
{
    struct suggestion nearest = {.typed = key};
    for (const char *const *word = matcher_words; *word; word++)
        suggestion_consider(&nearest, *word);
    return slice_is_one_of(key, FOREIGN_WORDS) || (key.len > 4 && nearest.name && nearest.distance <= 1);
}

static bool read_map(const struct settings *s, const struct yaml *map, struct matcher *m, struct error *err)
{
    if (!map->first)
        return settings_must_be(s, map, "a value, a matcher or some fields, and not empty", err);
    EACH_YAML (member, map)
        if (word_of(member) != NO_WORD)
            return read_words(s, map, m, err);
    EACH_YAML (member, map) {
        if (!resembles_word(member->key->text))
            continue;
        error_set(err, "'%s' is not a matcher", member->key->text.ptr);
        error_hint(err, "the matchers are %s; name a field that is called so by its path, as in 'a.%s'",
                   list_choices(s->arena, matcher_words), member->key->text.ptr);
        return settings_blame(s, member->key, err);
    }
    return matcher_read_fields(s, map, m, err);
}

bool matcher_read(const struct settings *s, const struct yaml *node, struct matcher *m, struct error *err)
{
    if (node->type == YAML_MAP)
        return read_map(s, node, m, err);
    if (node->type == YAML_LIST) {
        m->kind = MATCH_LIST;
        return read_parts(s, node, m, err);
    }
    m->text = node->text;
    m->kind = node->type == YAML_NULL             ? MATCH_NULL
              : slice_equal(m->text, S("absent")) ? MATCH_ABSENT
                                                  : MATCH_EQUALS;
    return true;
}

bool matcher_read_fields(const struct settings *s, const struct yaml *map, struct matcher *m,
                         struct error *err)
{
    m->kind = MATCH_FIELDS;
    if (!map)
        return true;
    if (map->type != YAML_MAP)
        return settings_must_be(s, map, "a map of fields, such as {amount: 40}", err);
    EACH_YAML (member, map) {
        struct matcher *part = add_part(s, m, MATCH_EQUALS);
        part->field = member->key->text;
        if (!matcher_read(s, member, part, err))
            return false;
    }
    return true;
}

bool matcher_read_prose(const struct settings *s, const struct yaml *node, struct matcher *m,
                        struct error *err)
{
    m->kind = MATCH_ALL;
    return node->type == YAML_MAP && node->first ? read_words(s, node, m, err)
           : node->type == YAML_MAP ? settings_must_be(s, node, "text or a matcher, and not empty", err)
                                    : read_searches(s, node, CONTAINS, m, err);
}

static void write_matcher(struct buffer *out, const struct matcher *m);

static void write_parts(struct buffer *out, const struct matcher *m, const char *open, const char *between,
                        const char *close)
{
    buffer_add(out, slice_of(open));
    EACH (part, m->parts) {
        buffer_printf(out, "%s%.*s%s", part == m->parts.items ? "" : between, FMT(part->field),
                      part->field.len ? " " : "");
        bool nests = part->kind == MATCH_FIELDS;
        buffer_add(out, nests ? S("(") : S(""));
        write_matcher(out, part);
        buffer_add(out, nests ? S(")") : S(""));
    }
    buffer_add(out, slice_of(close));
}

static void write_matcher(struct buffer *out, const struct matcher *m)
{
    static const struct {
        const char *open, *between, *close;
    } forms[] = {
        [MATCH_EQUALS] = {"\"", NULL, "\""},       [MATCH_CONTAINS] = {"containing \"", NULL, "\""},
        [MATCH_REGEX] = {"matching /", NULL, "/"}, [MATCH_ABOVE] = {"above ", NULL, ""},
        [MATCH_BELOW] = {"below ", NULL, ""},      [MATCH_AT_LEAST] = {"at least ", NULL, ""},
        [MATCH_AT_MOST] = {"at most ", NULL, ""},  [MATCH_ABSENT] = {"absent", "", ""},
        [MATCH_NULL] = {"null", "", ""},           [MATCH_NOT] = {"not ", "", ""},
        [MATCH_ONE_OF] = {"", " or ", ""},         [MATCH_ALL] = {"", " and ", ""},
        [MATCH_ELEMENT] = {"containing ", "", ""}, [MATCH_LIST] = {"[", ", ", "]"},
        [MATCH_FIELDS] = {"", " and ", ""},
    };
    struct decimal number;
    if (m->kind == MATCH_EQUALS && (number_of(m->text, &number) || slice_is_one_of(m->text, "true false")))
        buffer_add(out, m->text);
    else if (forms[m->kind].between)
        write_parts(out, m, forms[m->kind].open, forms[m->kind].between, forms[m->kind].close);
    else
        buffer_printf(out, "%s%.*s%s", forms[m->kind].open, FMT(m->text), forms[m->kind].close);
}

struct slice matcher_text(struct arena *arena, const struct matcher *m)
{
    AUTO_BUFFER struct buffer text = {0};
    write_matcher(&text, m);
    return buffer_move(&text, arena);
}
