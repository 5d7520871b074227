/* The files of one picked case, as text that is not yet on disk. */
#pragma once

#include "core/base/json.h"
#include "core/case/case.h"
#include "sink/sink.h"

/* What the user asked for, and of which case. */
struct picking {
    const struct agent_case *c;
    const struct world *world;
    struct slice name; /* of the scenario, and so of its files */
    struct slice reason, category, market;
    struct slice fixture, digest;
    struct slice labels, expect; /* JSON objects */
    bool is_accepted;            /* `expect` is what the case did, and not what it should have done */
};

struct draft {
    struct slice name;
    const char *updates; /* the scenario that it is a new version of, or NULL */
    struct slice yaml;
    struct slice base; /* a plain fixture, or empty */
    slice_list warnings;
};

/* A name that is safe for a file, and differs for each case and each seed of its faults. */
struct slice draft_name(struct arena *arena, const struct agent_case *c);
void draft_new(struct arena *arena, const struct picking *p, struct draft *draft);
/* Puts the new actions, reason and labels into the scenario at `path`, and keeps its other keys and comments.
 */
MUST_CHECK bool draft_update(struct arena *arena, const struct picking *p, const char *path,
                             struct draft *draft, struct error *err);
/* Reads the draft back as a replay would, and warns of what would make it a poor test. */
MUST_CHECK bool draft_check(struct arena *arena, const struct picking *p, struct draft *draft,
                            struct error *err);

/* These serve the three above. */
struct slice draft_base(struct arena *arena, const struct agent_case *c, turn_list turns);
bool expectation_is_about_actions(struct slice key);
/* A member of a scenario's JSON, by the key as people may spell it; or NULL. */
const struct json *scenario_member(const struct json *scenario, const char *key);
