/* Changes to JSON text that leave the rest of it as it was written. Private to sink/state/. */
#pragma once

#include "core/base/json.h"

enum { MAX_PATCH_STEPS = 256, MAX_PATCH_GROWTH_BYTES = 1024 * 1024 };

/* json_get() for a name that is a slice. */
const struct json *member_named(const struct json *object, struct slice name);
/* The same through dots and brackets: "lines[0].sku". */
const struct json *member_at(const struct json *root, struct slice path);
/* Whether two values mean the same. NULL equals only NULL. */
bool same_value(const struct json *a, const struct json *b);
/* The text of a string, or the spelling of any other value. */
struct slice value_text(struct arena *arena, const struct json *value);

/* `whole` with `text` in the place of `value`, which was parsed from it. */
struct slice edit_replace(struct arena *arena, struct slice whole, const struct json *value,
                          struct slice text);
/* Sets what member_at() would find, or removes it if `value` is empty. Its parent must be there. */
struct slice edit_set(struct arena *arena, struct slice whole, struct slice path, struct slice value);

enum merging {
    MERGE_PATCH,   /* RFC 7396: objects are merged, and null removes */
    MERGE_DEEP,    /* the same, but null is a value */
    MERGE_SHALLOW, /* each member is replaced whole */
};

struct slice edit_merge(struct arena *arena, struct slice whole, const struct json *changes,
                        enum merging how);
/* The members of `after` that differ from those of `before`, as an object. */
struct slice edit_changes(struct arena *arena, const struct json *before, const struct json *after);
/* Without the members, at any depth, that have one of these names or paths. */
struct slice edit_without(struct arena *arena, struct slice whole, slice_list fields);
/* RFC 6902. Empty if a step fails or a limit is passed. */
struct slice edit_patch(struct arena *arena, struct slice whole, const struct json *steps);
