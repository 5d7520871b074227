/* A model that words a simulated user's lines. understudy calls it, outside the sandbox. Private to replay/.
 */
#pragma once

#include "replay/agent.h"
#include "replay/user/user.h"

/* Serves the agent meanwhile. If the result is the script's own words, `*problem` says why. */
struct slice voice_line(struct agent *agent, struct arena *arena, const struct user_line *line, uint64_t seed,
                        const char **problem);
/* Why `worded` cannot stand for the line, or NULL if it can. */
const char *voice_objection(const struct user_line *line, struct slice worded);
