/*
 * Process 1 of a sandbox. When it exits, the kernel kills all else inside. It exits when the command or
 * a service does, or when the channel closes, as it does however understudy ends. (A parent-death signal
 * would fire as soon as the thread that started the sandbox ended.)
 */
#include "replay/sandbox/fake_time.h"
#include "replay/sandbox/inside.h"
#include "replay/sandbox/services.h"
#include "replay/sandbox/trust.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct init {
    pid_t command;
    int child_signals, exit_pipe, news;
    int steward;        /* a pipe from it, or -1 if there are no services */
    struct order agent; /* with the variables that only the agent gets */
};

static bool become_agent(const struct order *order, struct error *err)
{
    sigset_t none;
    sigemptyset(&none);
    AUTO_CLOSE int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (null < 0 || dup2(null, STDIN_FILENO) < 0 || close(CHANNEL_FD) != 0 || setsid() < 0 ||
        sigprocmask(SIG_SETMASK, &none, NULL) != 0)
        return fail_errno(err, "cannot prepare the agent's process");
    if (!confine_agent(err))
        return false;

    environ = (char **)order->env.items;
    execvp(order->command.items[0], (char **)order->command.items);
    int code = errno;
    error_set_errno(err, "cannot run %s", order->command.items[0]);
    if (code == ENOENT)
        return fail_hint(err, "check its spelling, PATH and #! line; inside the sandbox there is only the "
                              "working directory, the system and the command's own installation");
    return fail_hint(err, "make it executable (chmod +x), or put its interpreter before it");
}

static bool start_command(struct init *init, const struct order *order, struct error *err)
{
    int report[2]; /* closed by a successful exec */
    if (pipe2(report, O_CLOEXEC) != 0 || (init->command = fork()) < 0)
        return fail_errno(err, "cannot start the agent's process");
    if (init->command == 0) {
        become_agent(order, err);
        _exit(write(report[1], err, sizeof(*err)) > 0 ? 1 : 2);
    }
    close(report[1]);
    bool started = read(report[0], err, sizeof(*err)) == 0;
    close(report[0]);
    return started;
}

static bool start_first(struct init *init, const struct order *order, const struct view *view, int *doors,
                        struct error *err)
{
    init->agent = *order;
    trust_node_children(view, &init->agent); /* changes the lists in place, so for services too */
    init->news = news_open(&doors[DOOR_NEWS], err);
    if (init->news < 0 || !fake_time_install(view->arena, &init->agent, &doors[DOOR_CLOCK], err))
        return false;
    if (order->services.count == 0)
        return start_command(init, &init->agent, err);
    init->steward = steward_start(order, init->news, err);
    return init->steward >= 0;
}

/* False if a service has failed, or the command cannot follow them. */
static bool hear_steward(struct init *init)
{
    char ready;
    struct error err = {0};
    if (read(init->steward, &ready, 1) != 1)
        return false;
    if (start_command(init, &init->agent, &err))
        return true;
    news_tell_error(init->news, &err);
    return false;
}

static bool watch_children(struct init *init, int *exit_door, struct error *err)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    int ends[2];
    if (sigprocmask(SIG_BLOCK, &child, NULL) != 0 || pipe2(ends, O_CLOEXEC) != 0 ||
        (init->child_signals = signalfd(-1, &child, SFD_CLOEXEC)) < 0)
        return fail_errno(err, "cannot watch the agent's process");
    *exit_door = ends[0];
    init->exit_pipe = ends[1];
    return true;
}

static bool name_host(struct error *err)
{
    if (sethostname(SANDBOX_HOSTNAME, strlen(SANDBOX_HOSTNAME)) == 0)
        return true;
    int code = errno;
    error_set_errno(err, "cannot use the new namespaces");
    return blame_machine(err, code, "the kernel needs CONFIG_UTS_NS");
}

static bool build(struct init *init, const struct order *order, struct identity agent, struct error *err)
{
    struct arena arena = {0};
    struct view view = {.arena = &arena};
    int doors[DOOR_COUNT];
    if (!view_plan(&view, order, err) || !name_host(err) || !network_build(doors, err) ||
        !root_build(&view, agent, doors, err) || !confine_init(agent, err) ||
        !watch_children(init, &doors[DOOR_EXIT], err) || !start_first(init, order, &view, doors, err))
        return false;

    struct greeting greeting = {.started = true};
    view_name_emptied(&view, greeting.emptied, sizeof(greeting.emptied));
    if (!channel_send(CHANNEL_FD, &greeting, sizeof(greeting), doors, DOOR_COUNT))
        return fail_errno(err, "cannot pass the sink's sockets out");
    for (size_t i = 0; i < DOOR_COUNT; i++)
        close(doors[i]);
    return true;
}

/* A socket stays in the namespace where it was made, whoever connects it. */
static bool hand_out_socket(void)
{
    int family;
    if (!channel_receive(CHANNEL_FD, &family, sizeof(family), NULL, 0))
        return false;
    AUTO_CLOSE int fd = socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool made = fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_MARK, &(int){OWN_MARK}, sizeof(int)) == 0;
    return channel_send(CHANNEL_FD, &family, sizeof(family), &fd, made);
}

/* False once the command itself has ended. */
static bool reap(const struct init *init)
{
    struct signalfd_siginfo signal;
    if (read(init->child_signals, &signal, sizeof(signal)) < 0)
        return false;
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == init->command) {
            UNUSED ssize_t told = write(init->exit_pipe, &status, sizeof(status));
            return false;
        }
    }
    return true;
}

void init_run(const struct order *order, struct identity agent)
{
    struct init init = {.steward = -1};
    struct error err = {0};
    if (!build(&init, order, agent, &err))
        give_up(&err);

    struct pollfd watched[] = {{CHANNEL_FD, POLLIN}, {init.child_signals, POLLIN}, {init.steward, POLLIN}};
    while (TEMP_FAILURE_RETRY(poll(watched, COUNT_OF(watched), -1)) > 0)
        if ((watched[0].revents && !hand_out_socket()) || (watched[1].revents && !reap(&init)) ||
            (watched[2].revents && !hear_steward(&init)))
            break;
    _exit(0);
}
