/* YAML that people type: keys in any letter case, with underscores or dashes, and errors that give the place.
 */
#pragma once

#include "core/base/yaml.h"

struct settings {
    struct arena *arena; /* for what is read */
    const char *path;    /* of the file */
};

/* Walks a list's elements, or else the one value that stands in its place. Takes NULL, and a null. */
#define EACH_SETTING(item, value) \
    for (const struct yaml *item = settings_first(value); item; item = item == (value) ? NULL : item->next)

static inline const struct yaml *settings_first(const struct yaml *value)
{
    return !value || value->type == YAML_NULL ? NULL : value->type == YAML_LIST ? value->first : value;
}

/* Empty for anything but a scalar. */
static inline struct slice yaml_text(const struct yaml *value)
{
    return value && value->type == YAML_TEXT ? value->text : S("");
}

bool settings_key_is(struct slice key, const char *name);
/* NULL if `map` is NULL, is no map, or lacks the key. */
const struct yaml *settings_get(const struct yaml *map, const char *key);

/* These three return false. */
/* Puts the file and the place of `node` before the error. */
bool settings_blame(const struct settings *s, const struct yaml *node, struct error *err);
/* Says what a value should have been. */
bool settings_must_be(const struct settings *s, const struct yaml *value, const char *wanted,
                      struct error *err);
/* Refuses the key of `member`, and names the nearest of `known`, which ends in NULL. */
bool settings_refuse_key(const struct settings *s, const struct yaml *member, const char *const *known,
                         struct error *err);

/* Fails if an earlier member of the map is the same key in another spelling. */
MUST_CHECK bool settings_check_once(const struct settings *s, const struct yaml *map,
                                    const struct yaml *member, struct error *err);
/* Puts each member of a map, or of a null, at its key's index. `keys` ends in NULL; any other key is refused.
 */
MUST_CHECK bool settings_sort(const struct settings *s, const struct yaml *map, const char *const *keys,
                              const struct yaml **members, struct error *err);

/* Each leaves its result alone if `value` is NULL. */
MUST_CHECK bool settings_text(const struct settings *s, const struct yaml *value, struct slice *text,
                              struct error *err);
MUST_CHECK bool settings_flag(const struct settings *s, const struct yaml *value, bool *flag,
                              struct error *err);
MUST_CHECK bool settings_count(const struct settings *s, const struct yaml *value, uint64_t *count,
                               struct error *err);
/* One text, or a list of them. */
MUST_CHECK bool settings_texts(const struct settings *s, const struct yaml *value, slice_list *texts,
                               struct error *err);

/* A path in the file, as seen from the working directory. */
const char *settings_path(const struct settings *s, const char *path);
