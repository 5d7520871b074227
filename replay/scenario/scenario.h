/* What a person writes: a case from scratch, or expectations on top of a recorded one. See docs/scenarios.md.
 */
#pragma once

#include "core/base/settings.h"
#include "core/case/case.h"
#include "sink/sink.h"

/* How words are sent to the agent. */
struct talk {
    struct slice method, target; /* "POST", "/chat" */
    header_list headers;
    struct slice body;  /* JSON, in which "{text}" stands for the words */
    struct slice reply; /* the field of a response that holds the agent's words; empty to find it */
};

/* Any pointer in it may be NULL. */
struct scenario {
    struct slice title;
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
/* The same from what a case holds; a zeroed scenario if it holds none. */
const struct scenario *scenario_of(struct arena *arena, const struct agent_case *c, const struct world *world,
                                   struct error *err);
/* The case that a file describes: its turns or its base, with `scenario`, `trial`, `category` and `market`.
 */
struct agent_case *scenario_load(const char *path, const struct world *world, struct error *err);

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
