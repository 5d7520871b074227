/* What a person writes: a case from scratch, or expectations on top of a recorded one. See docs/scenarios.md.
 */
#pragma once

#include "core/base/settings.h"
#include "core/case/case.h"
#include "sink/sink.h"

/* How a warning ends that is worth showing even of a case that passed. */
#define MAY_BE_MISTYPED "if it is mistyped, it rules nothing out"

#define DOUBT_EXPECTATION_REDACTED \
    "expectation-redacted" /* the stored scenario is not the written one's equal */

/* How words are sent to the agent. A zeroed one posts {"message": ...} to /chat. */
struct talk {
    struct slice method, target; /* "POST", "/chat" */
    header_list headers;
    struct slice body;  /* in which "{text}" stands for the words, and "{conversation}" for an id */
    struct slice reply; /* the field of a response that holds the agent's words; empty to find it */
};

/* Words for the agent, or else a whole request. */
struct scenario_turn {
    struct slice words;
    const struct talk *request;
};

/* The records that a collection starts with, as JSON. */
struct starting_records {
    struct slice host, collection;
    slice_list records;
};

/* Any pointer in it may be NULL. */
struct scenario {
    struct slice id, title, reason, category, market;
    header_list labels;
    struct slice base_file, base_case;
    uint64_t base_turns; /* how many of the base's turns are played; 0 for all */
    struct trial trial;
    LIST(struct scenario_turn) turns;
    LIST(struct starting_records) state;
    const struct tools *answers;
    struct talk talk;
    const struct expectations *expect;
    const struct user_script *user;
    const struct model_script *model;
    const struct approver *approver;
    uint64_t passes, tries; /* it asks for so many passes in so many plays; 0 if it does not */
};

/* `world` may be NULL. The result is in `s->arena`, and borrows from `root`. */
const struct scenario *scenario_read(const struct settings *s, const struct yaml *root,
                                     const struct world *world, struct error *err);
/* The same from what a case holds; if it holds none, one with only the world's `talk`. */
const struct scenario *scenario_of(struct arena *arena, const struct agent_case *c, const struct world *world,
                                   struct error *err);
/* What was read beside a scenario's own file. */
struct scenario_files {
    struct arena *arena;
    const char *base; /* or NULL */
    LIST(const char *) answers;
};

/* The case that a file describes: its turns or its base, with `scenario`, `trial`, `category` and `market`.
 */
struct agent_case *scenario_load(const char *path, const struct world *world, struct scenario_files *files,
                                 struct error *err);

/* The same for a start that a person goes on from: it needs no turn, and `path` may be NULL. */
struct agent_case *scenario_load_for_chat(const char *path, const struct world *world, struct error *err);

enum yaml_purpose { YAML_FOR_SCENARIO, YAML_FOR_CONTRACT, YAML_FOR_OTHER };

/* What a file that was found in a folder is meant to be, even if it is mistyped or cannot be read. */
enum yaml_purpose yaml_file_purpose(const char *path);
/* Whether one of YAML_FOR_OTHER that stands among scenarios is too like them to be passed over. */
bool yaml_file_resembles_scenario(const char *path);

/* Before the first call. False if a record cannot be kept. */
bool scenario_put_state(const struct scenario *scenario, struct sink *sink);
/* What to send as the last turn of `candidate`, which plays `turn`: written turns carry its talk on. */
const struct message *scenario_request(const struct scenario *scenario, const struct turn *turn,
                                       struct agent_case *candidate);

/* Checks the configuration's `talk`, and keeps it in the world. */
MUST_CHECK bool talk_configure(const struct settings *s, const struct yaml *section, struct world *world,
                               struct error *err);
/* A turn that says `words`, after the candidate's turns so far: it carries their conversation on. */
struct message *talk_request(struct arena *arena, const struct talk *talk, struct slice words,
                             turn_list so_far);
/* What the agent said in a response, which may be NULL. */
struct slice talk_reply(struct arena *arena, const struct talk *talk, const struct message *response);

/*
 * How a stored case fares against the expectations: `passed`, `expectations` and `warnings`, in `arena`. With
 * no sink, only the records that the case changed are known. `world` may be NULL.
 */
struct verdict *scenario_try_case(struct arena *arena, const struct scenario *scenario,
                                  const struct world *world, const struct agent_case *c);
/* The same for an agent that answers each of its turns with no words and no call. */
struct verdict *scenario_try_idle_agent(struct arena *arena, const struct scenario *scenario,
                                        const struct world *world, const struct agent_case *c);
