/* Fields that users have declared to be noise. They are no difference, to the sink or to the verdict. */
#pragma once

#include "core/case/compare.h"
#include "sink/tools/pattern.h"

enum ignore_place { IGNORE_CALLS, IGNORE_PROMPTS, IGNORE_REPLIES, IGNORE_PLACES };

/* By place, and ending in NULL. */
extern const char *const ignore_place_names[];

struct ignore_rule {
    struct slice field;
    unsigned places;                /* a bit for each */
    struct slice host, tool;        /* each empty for any */
    struct request_pattern pattern; /* `tool`, for when no tool has that name */
};

struct ignores {
    struct field_filter filter; /* set by ignores_bind() */
    const struct world *world;
    LIST(struct ignore_rule) rules;
};

/* Fails if `path` is no path of fields, or would fit every field. */
MUST_CHECK bool field_path_check(struct slice path, struct error *err);
/* Whether `field`, named as in a verdict, is at `path` or within it. */
bool field_path_covers(struct slice path, struct slice field);

/* Readies the world's rules, if it has any. It must not move afterwards. */
void ignores_bind(struct world *world);
/* NULL if nothing is ignored. `world` may be NULL. */
const struct field_filter *ignores_filter(const struct world *world);
