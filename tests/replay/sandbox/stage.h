/* Runs small agents in real sandboxes, from a network namespace that has nothing to reach but the test's
 * canaries. */
#pragma once

#include "replay/sandbox/sandbox.h"
#include "tests/support/support.h"

/*
 * The main() of a test. It runs `tests` as root of a user namespace and as an ordinary user, and as the real
 * root too if that started it. Each test starts in $HOME/project, both of them new.
 */
int stage_main(int argc, char **argv, const struct CMUnitTest *tests, size_t count);
int stage_setup(void **state);
int stage_teardown(void **state);
#define STAGED(test) cmocka_unit_test_setup_teardown(test, stage_setup, stage_teardown)

struct run {
    uv_loop_t loop;
    struct sandbox *sandbox;
    struct buffer events; /* a line each: "tcp shop.test 80". A connection is told "sink" and closed. */
    char end[64];
    struct error err;
};

extern struct run run;

bool start(struct sandbox_options options);
void start_shell(const char *script);
void start_python(const char *script);
void await_output(const char *text);
/* Returns the agent's output. */
struct slice await_exit(void);
void stop(void);

/* Makes the folders above `path` too. Anything that starts with "#!" is executable. */
void put_file(const char *path, const char *text);
const char *in_home(const char *path);

#define COMMAND(...) ((char *const *)(const char *const[]){__VA_ARGS__, NULL})
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})
