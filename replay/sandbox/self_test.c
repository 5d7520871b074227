/* Builds a real sandbox around the prober, and sees what it reached. */
#include "replay/sandbox/canaries.h"
#include "replay/sandbox/sandbox.h"
#include "replay/sandbox/view.h"

#include <errno.h>
#include <link.h>
#include <poll.h>
#include <stdio.h>

enum { PATIENCE_MS = 30000, SURVIVOR_PATIENCE_MS = 2000 };

_Static_assert((int)WAY_COUNT == (int)SANDBOX_CHECKS, "sandbox.h must make room for every way");

struct trial {
    struct canaries canaries;
    string_list mounts;
    int last_connection; /* to the sink */
    char end[64];
    char says[WAY_COUNT];
};

static void on_connection(void *user, int fd, const struct destination *to UNUSED)
{
    struct trial *t = user;
    close_if_open(&t->last_connection);
    t->last_connection = fd;
}

static void on_end(void *user, const char *how)
{
    struct trial *t = user;
    snprintf(t->end, sizeof(t->end), "%s", how);
}

static void on_impatience(uv_timer_t *timer)
{
    on_end(timer->data, "did not finish");
    uv_stop(timer->loop);
}

/* understudy's own libraries may lie anywhere. */
static int mount_library(struct dl_phdr_info *library, size_t size UNUSED, void *user)
{
    struct trial *t = user;
    if (library->dlpi_name[0] == '/' && access(library->dlpi_name, F_OK) == 0)
        *list_push(&t->canaries.arena, &t->mounts) = library->dlpi_name;
    return 0;
}

static struct sandbox *start_prober(struct trial *t, uv_loop_t *loop, struct error *err)
{
    static const struct sandbox_events events = {.on_connection = on_connection, .on_exit = on_end};
    struct canaries *c = &t->canaries;
    const char *command[FACT_COUNT + 3] = {path_real(&c->arena, "/proc/self/exe"), PROBER_WORD};
    if (!command[0]) {
        error_set_errno(err, "cannot find understudy's own file, to test the sandbox with");
        error_hint(err, "check that /proc is mounted, and that the program was not removed as it started");
        return NULL;
    }
    for (size_t i = 0; i < FACT_COUNT; i++)
        command[i + 2] = arena_printf(&c->arena, "%lu", c->facts[i]).ptr;
    *list_push(&c->arena, &t->mounts) = canary_path(c, CANARY_MOUNT);
    dl_iterate_phdr(mount_library, t);
    *list_push(&c->arena, &t->mounts) = NULL;
    /* With no search path, no interpreter's installation is looked for. */
    const char *env[] = {
        "PATH=", "PYTHONPATH=", "NODE_PATH=",
        arena_printf(&c->arena, "LD_LIBRARY_PATH=%.*s", FMT(slice_of(getenv("LD_LIBRARY_PATH")))).ptr, NULL};
    struct sandbox_options options = {
        .command = (char *const *)command,
        .hidden = (const char *const[]){CANARY_KEY, NULL},
        .env = env,
        .mounts = t->mounts.items,
        .folder = c->project,
    };
    return sandbox_start(loop, &options, &events, t, err);
}

static bool hear_prober(struct trial *t, struct slice output, struct error *err)
{
    size_t at = slice_find(output, S(PROBER_SAYS));
    if (at != NOT_FOUND && output.len - at == strlen(PROBER_SAYS) + WAY_COUNT) {
        memcpy(t->says, output.ptr + output.len - WAY_COUNT, WAY_COUNT);
        return true;
    }
    error_set(err, "the sandbox could not be tested, so nothing was run: its prober %s%s%.*s", t->end,
              output.len ? ": " : "", FMT(slice_trim(slice_head(output, 500))));
    return fail_hint(err, "check the limits on memory and processes (ulimit -a), and the kernel's log");
}

static bool run_prober(struct trial *t, struct error *err)
{
    uv_loop_t loop;
    errno = -uv_loop_init(&loop);
    if (errno)
        return fail_errno(err, "cannot make an event loop");
    struct sandbox *s = start_prober(t, &loop, err);
    uv_timer_t patience = {.data = t};
    uv_timer_init(&loop, &patience);
    uv_update_time(&loop);
    uv_timer_start(&patience, on_impatience, PATIENCE_MS, 0);
    while (s && !t->end[0])
        uv_run(&loop, UV_RUN_ONCE);
    bool heard = s && hear_prober(t, sandbox_output(s), err);
    sandbox_stop(s);
    uv_close((uv_handle_t *)&patience, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    return heard;
}

static enum check_result result_of(struct trial *t, enum way way)
{
    if (t->says[way] == SAYS_UNTRIED)
        return CHECK_UNTRIED;
    if (t->says[way] != SAYS_HELD || canary_was_touched(&t->canaries, way))
        return CHECK_FAILED;
    struct pollfd hang_up = {t->last_connection, POLLRDHUP};
    if (way == WAY_survivor && TEMP_FAILURE_RETRY(poll(&hang_up, 1, SURVIVOR_PATIENCE_MS)) != 1)
        return CHECK_FAILED;
    return CHECK_HELD;
}

#define WAY_CHECK(name, quick, promise) {#name, promise, CHECK_UNTRIED},

static bool test(struct sandbox_check checks[SANDBOX_CHECKS], bool thorough, struct error *err)
{
    static const struct sandbox_check untried[] = {WAYS(WAY_CHECK)};
    memcpy(checks, untried, sizeof(untried));
    struct trial t = {.last_connection = -1};
    bool ran = canaries_start(&t.canaries, thorough, err) && run_prober(&t, err), held = ran;
    for (enum way way = 0; ran && way < WAY_COUNT; way++) {
        checks[way].result = result_of(&t, way);
        if (held && checks[way].result == CHECK_FAILED) {
            error_set(err, "the sandbox failed its check '%s' on this machine, so no agent may run here",
                      checks[way].name);
            held = fail_hint(
                err, "use a machine with a stock Linux kernel, and report what `understudy doctor` prints");
        }
    }
    close_if_open(&t.last_connection);
    canaries_free(&t.canaries);
    if (!held)
        err->machine = true;
    return held;
}

bool sandbox_test_quickly(struct error *err)
{
    struct sandbox_check checks[SANDBOX_CHECKS];
    return test(checks, false, err);
}

bool sandbox_test_thoroughly(struct sandbox_check checks[SANDBOX_CHECKS], struct error *err)
{
    if (setenv(CANARY_VARIABLE, CANARY_TEXT, 1) != 0)
        abort();
    bool held = test(checks, true, err);
    unsetenv(CANARY_VARIABLE);
    return held;
}
