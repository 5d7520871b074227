/* A model at an OpenAI-compatible endpoint, which understudy itself asks, outside the sandbox. */
#pragma once

#include "core/net/net.h"

struct endpoint {
    const char *url, *model;
    const char *key_env; /* NULL to send no key */
};

/* All NULL is fine. `role` names the options in errors: "voice" for --voice-url and its two fellows. */
MUST_CHECK bool endpoint_check(const struct endpoint *endpoint, const char *role, struct error *err);

struct question {
    struct slice instruction, text; /* the system's message, and the user's */
    uint64_t seed;
    uv_loop_t *loop;
    /* Runs the loop for a while. False gives up. */
    bool (*wait)(void *user);
    void *user;
};

struct endpoint_answer {
    const char *problem;                      /* NULL if it answered, with status 200 */
    const struct message *request, *response; /* the second is NULL unless a whole one came */
    struct slice text;
    struct slice key; /* that was sent: an answer may quote it */
};

/* The answer lives in `arena`. */
struct endpoint_answer endpoint_ask(const struct endpoint *endpoint, struct arena *arena,
                                    const struct question *question);
