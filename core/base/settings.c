#include "core/base/settings.h"

#include "core/base/suggestion.h"

static char fold_key(char c)
{
    return (char)(c == '_' ? '-' : to_lower(c));
}

bool settings_key_is(struct slice key, const char *name)
{
    size_t same = 0;
    while (same < key.len && name[same] && fold_key(key.ptr[same]) == fold_key(name[same]))
        same++;
    return same == key.len && !name[same];
}

bool settings_blame(const struct settings *s, const struct yaml *node, struct error *err)
{
    return fail_while(err, "%s:%zu:%zu", s->path, node->line, node->column);
}

bool settings_refuse_key(const struct settings *s, const struct yaml *member, const char *const *known,
                         struct error *err)
{
    struct slice key = member->key->text;
    /* Where the space after a colon is missing, the key has swallowed a value, which may be secret. */
    struct suggestion nearest = {.typed = slice_head(key, strcspn(key.ptr, ":= "))};
    for (const char *const *name = known; *name; name++)
        suggestion_consider(&nearest, *name);
    error_set(err, "unknown key '%.*s%s'", FMT(nearest.typed), nearest.typed.len < key.len ? "..." : "");
    if (nearest.name)
        error_hint(err, "did you mean '%s: '?", nearest.name);
    else
        error_hint(err, "the keys here are %s", list_choices(s->arena, known));
    return settings_blame(s, member->key, err);
}

bool settings_check_once(const struct settings *s, const struct yaml *map, const struct yaml *member,
                         struct error *err)
{
    for (const struct yaml *earlier = map->first; earlier != member; earlier = earlier->next) {
        if (settings_key_is(member->key->text, earlier->key->text.ptr)) {
            error_set(err, "'%s' is already given on line %zu", member->key->text.ptr, earlier->key->line);
            error_hint(err, "keep one of the two");
            return settings_blame(s, member->key, err);
        }
    }
    return true;
}

const struct yaml *settings_get(const struct yaml *map, const char *key)
{
    for (const struct yaml *member = map && map->type == YAML_MAP ? map->first : NULL; member;
         member = member->next)
        if (settings_key_is(member->key->text, key))
            return member;
    return NULL;
}

bool settings_must_be(const struct settings *s, const struct yaml *value, const char *wanted,
                      struct error *err)
{
    if (value->key)
        error_set(err, "'%s' must be %s", value->key->text.ptr, wanted);
    else
        error_set(err, "this must be %s", wanted);
    return settings_blame(s, value->key ? value->key : value, err);
}

bool settings_sort(const struct settings *s, const struct yaml *map, const char *const *keys,
                   const struct yaml **members, struct error *err)
{
    if (map->type != YAML_MAP && map->type != YAML_NULL)
        return settings_must_be(s, map,
                                arena_printf(s->arena, "a map of %s", list_choices(s->arena, keys)).ptr, err);
    EACH_YAML (member, map) {
        size_t key = 0;
        while (keys[key] && !settings_key_is(member->key->text, keys[key]))
            key++;
        if (!keys[key])
            return settings_refuse_key(s, member, keys, err);
        if (!settings_check_once(s, map, member, err))
            return false;
        members[key] = member;
    }
    return true;
}

bool settings_text(const struct settings *s, const struct yaml *value, struct slice *text, struct error *err)
{
    if (!value)
        return true;
    *text = yaml_text(value);
    return text->len || settings_must_be(s, value, "text; quote it if it holds a colon or a bracket", err);
}

bool settings_flag(const struct settings *s, const struct yaml *value, bool *flag, struct error *err)
{
    if (!value)
        return true;
    *flag = slice_is_one_of(yaml_text(value), "true yes on");
    return *flag || slice_is_one_of(yaml_text(value), "false no off") ||
           settings_must_be(s, value, "true or false", err);
}

bool settings_count(const struct settings *s, const struct yaml *value, uint64_t *count, struct error *err)
{
    return !value || slice_to_u64(yaml_text(value), count) ||
           settings_must_be(s, value, "a whole number", err);
}

bool settings_texts(const struct settings *s, const struct yaml *value, slice_list *texts, struct error *err)
{
    EACH_SETTING (item, value)
        if (!settings_text(s, item, list_push(s->arena, texts), err))
            return false;
    return true;
}

const char *settings_path(const struct settings *s, const char *path)
{
    const char *home = getenv("HOME"), *slash = strrchr(s->path, '/');
    if (home && slice_starts_with(slice_of(path), S("~/")))
        return arena_printf(s->arena, "%s%s", home, path + 1).ptr;
    if (!slash || path[0] == '/' || strcmp(path, "-") == 0)
        return path;
    return arena_printf(s->arena, "%.*s/%s", (int)(slash - s->path), s->path, path).ptr;
}
