/* The route by which a test resets a running sink, and reads what the agent did. */
#pragma once

#include "cli/sink_cases.h"

#define CONTROL_PREFIX "/_understudy/"
#define TOKEN_VARIABLE "UNDERSTUDY_SINK_TOKEN"

struct control {
    struct sink_cases *cases;
    struct slice token;
    bool token_is_new; /* so nobody knows it yet */
};

/* Takes the token from `file` if that is not NULL, else from the environment, or else makes one. */
MUST_CHECK bool control_load_token(struct control *control, struct arena *arena, const char *file,
                                   struct error *err);
/* NULL if the request is not for the control route. */
const struct message *control_answer(struct control *control, const struct message *request,
                                     struct arena *arena);
