/* Turns that are not in the recording: a simulated user's, or a person's. Private to replay/. */
#pragma once

#include "core/case/case.h"

/* On a simulated user's turns as they are stored, and never sent: the parts of the script that it said. */
#define SCRIPT_HEADER "understudy-script"

struct play;

struct speaker {
    struct agent_case *source; /* the recording, to which each new turn is added; NULL if nobody speaks */
    struct user *user;         /* NULL for a person */
    bool has_spoken;           /* the recording comes from a run, and holds the user's turns */
};

/* Before the sink is made, which points into the recording's turns: they will not move afterwards. */
void speaker_init(struct play *play, struct agent_case *recorded);
/* Adds a turn to the recording, serving the agent meanwhile. False if there is no more to say. */
bool speaker_add_turn(struct play *play);
/* Once all turns were served: says in the verdict whether a simulated user got through its script. */
void speaker_conclude(struct play *play);
/* After the verdict: gives the user's turns their responses, from which a later play learns the agent's ids.
 */
void speaker_keep_responses(struct agent_case *source, const struct agent_case *candidate);
