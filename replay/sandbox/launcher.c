/* Starts keepers: itself, or through a small process that has kept the rights which understudy gave up. */
#include "replay/sandbox/outside.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { ORDER, OUTPUT, CHANNEL, HANDED_OVER };

static struct {
    pthread_mutex_t lock; /* over a request and its answer */
    pid_t pid;
    int socket;
} launcher = {PTHREAD_MUTEX_INITIALIZER, 0, -1};

/* The descriptors to hand over are moved out of the way first, lest one be overwritten by another. */
static int spawn_keeper(pid_t *keeper, int order, int output, int channel)
{
    AUTO_CLOSE int high_order = fcntl(order, F_DUPFD_CLOEXEC, CHANNEL_FD + 1);
    AUTO_CLOSE int high_output = fcntl(output, F_DUPFD_CLOEXEC, CHANNEL_FD + 1);
    AUTO_CLOSE int high_channel = fcntl(channel, F_DUPFD_CLOEXEC, CHANNEL_FD + 1);
    if (high_order < 0 || high_output < 0 || high_channel < 0)
        return errno;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, high_order, ORDER_FD);
    posix_spawn_file_actions_adddup2(&files, high_output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, high_output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, high_channel, CHANNEL_FD);

    sigset_t none, all;
    sigemptyset(&none);
    memset(&all, 0xff, sizeof(all)); /* sigfillset() leaves out glibc's own, which would end up ignored */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    /* The keeper gets no variable but the one that it may need to be loaded at all. */
    char *argv[] = {(char *)KEEPER_NAME, NULL}, *env[] = {NULL, NULL};
    for (char **entry = environ; entry && *entry; entry++)
        if (slice_starts_with(slice_of(*entry), S("LD_LIBRARY_PATH=")))
            env[0] = *entry;
    int code = posix_spawn(keeper, "/proc/self/exe", &files, &attributes, argv, env);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return code;
}

/* Answers with an errno, and with a descriptor that becomes readable when the keeper has gone. */
static _Noreturn void serve(int socket)
{
    prctl(PR_SET_NAME, "understudy-launch");
    /* Signals for the whole group are understudy's to act on. This process ends when that one does. */
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGCHLD};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    int fds[HANDED_OVER], code = 0;
    bool answered = channel_send(socket, &code, sizeof(code), NULL, 0);
    while (answered && channel_receive(socket, &code, sizeof(code), fds, HANDED_OVER)) {
        pid_t keeper = 0;
        code = spawn_keeper(&keeper, fds[ORDER], fds[OUTPUT], fds[CHANNEL]);
        AUTO_CLOSE int gone = code ? -1 : (int)syscall(SYS_pidfd_open, keeper, 0);
        for (size_t i = 0; i < HANDED_OVER; i++)
            close_if_open(&fds[i]);
        answered = channel_send(socket, &code, sizeof(code), &gone, gone >= 0);
    }
    _exit(0);
}

static void stop_launcher(void)
{
    close_if_open(&launcher.socket);
    TEMP_FAILURE_RETRY(waitpid(launcher.pid, NULL, 0));
}

bool sandbox_start_launcher(bool (*restrict_itself)(void *user), void *user, struct error *err)
{
    int ends[2], code = 0;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(err, "cannot make a channel to the sandbox launcher");
    launcher.socket = ends[0];
    launcher.pid = fork();
    if (launcher.pid == 0) {
        close(ends[0]);
        if (restrict_itself(user))
            serve(ends[1]);
        code = errno;
        _exit(channel_send(ends[1], &code, sizeof(code), NULL, 0) ? 1 : 2);
    }
    code = errno;
    close(ends[1]);
    if (launcher.pid > 0 && atexit(stop_launcher) == 0 &&
        channel_receive(launcher.socket, &code, sizeof(code), NULL, 0) && code == 0)
        return true;
    errno = code;
    error_set_errno(err, "cannot start the sandbox launcher");
    err->machine = true;
    return false;
}

bool keeper_start(struct launch *l, int order, int output, int channel, struct error *err)
{
    int code = 0;
    bool answered = true;
    if (launcher.pid > 0) {
        const int fds[HANDED_OVER] = {[ORDER] = order, [OUTPUT] = output, [CHANNEL] = channel};
        pthread_mutex_lock(&launcher.lock);
        answered = channel_send(launcher.socket, &code, sizeof(code), fds, HANDED_OVER) &&
                   channel_receive(launcher.socket, &code, sizeof(code), &l->keeper_gone, 1);
        pthread_mutex_unlock(&launcher.lock);
    } else {
        code = spawn_keeper(&l->keeper, order, output, channel);
    }
    if (answered && code == 0)
        return true;
    errno = code;
    if (answered)
        error_set_errno(err, "cannot execute /proc/self/exe to build the sandbox");
    else
        error_set(err, "the process that starts sandboxes has been killed");
    err->machine = true;
    return fail_hint(err, answered ? "check that /proc is mounted, and the limits on processes and open files"
                                   : "start understudy again");
}

void keeper_await_end(struct launch *l)
{
    if (l->keeper > 0)
        TEMP_FAILURE_RETRY(waitpid(l->keeper, NULL, 0));
    if (l->keeper_gone >= 0)
        TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = l->keeper_gone, .events = POLLIN}, 1, -1));
    close_if_open(&l->keeper_gone);
}
