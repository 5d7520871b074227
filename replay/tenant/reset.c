/* The user's command that puts a tenant back as it was. It runs outside the sandbox. */
#include "core/base/clock.h"
#include "replay/tenant/tenant.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#define DEFAULT_TIMEOUT_NS (60 * NS_PER_SECOND)

/* In a process group of its own, to be ended whole. What it prints could hold the key or raw records. */
static int spawn_silently(char *const *command, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    int code = posix_spawnp(pid, command[0], &files, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return code;
}

static bool reset(const struct tenant *tenant, bool (*wait)(void *user), void *user, struct error *err)
{
    pid_t pid, ended;
    errno = spawn_silently(tenant->reset, &pid);
    if (errno)
        return fail_errno(err, "cannot run %s", tenant->reset[0]);
    int64_t timeout_ns = tenant->reset_timeout_ns ? tenant->reset_timeout_ns : DEFAULT_TIMEOUT_NS;
    int status = 0;
    for (int64_t started_ns = clock_monotonic_ns(); (ended = waitpid(pid, &status, WNOHANG)) == 0;) {
        bool is_late = clock_monotonic_ns() - started_ns > timeout_ns;
        if (!is_late && wait(user))
            continue;
        kill(-pid, SIGKILL);
        waitpid(pid, NULL, 0);
        if (!is_late)
            return fail(err, "interrupted");
        error_set(err, "%s did not end within %g s", tenant->reset[0],
                  (double)timeout_ns / (double)NS_PER_SECOND);
        return fail_hint(err, "allow it longer with 'reset_timeout'");
    }
    if (ended < 0)
        return fail_errno(err, "cannot tell how %s ended", tenant->reset[0]);
    if (status == 0)
        return true;
    error_set(err, "%s %s %d", tenant->reset[0],
              WIFEXITED(status) ? "exited with status" : "was killed by signal",
              WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
    return fail_hint(err, "run it yourself to see why: its output is not shown, since it may hold the key");
}

bool tenants_reset(const struct world *world, bool (*wait)(void *user), void *user, struct error *err)
{
    EACH (host, world->hosts)
        if (host->tenant && host->tenant->reset && !reset(host->tenant, wait, user, err))
            return fail_while(err, "resetting the tenant of %s", host->name);
    return true;
}
