/*
 * A child of init, as confined as the agent. It starts each service and waits until it listens, runs the
 * setup commands, and then keeps the services' last output until one of them ends. Init stays free to serve
 * understudy meanwhile.
 */
#include "core/base/clock.h"
#include "replay/sandbox/inside.h"
#include "replay/sandbox/outside.h"
#include "replay/sandbox/services.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

enum { LISTEN_POLL_MS = 5, READY_PAUSE_MS = 50, READ_BYTES = 65536, CANNOT_RUN = 127 };

struct process {
    const struct service *service;
    bool must_last;
    pid_t pid; /* 0 once it has ended */
    int status, output;
    struct buffer tail;
};

struct steward {
    struct arena arena;
    struct services services;
    char **env;
    /* One for each of `services`, and a last one for whichever `ready` command runs. */
    struct process *processes;
    struct pollfd *watched; /* their output, and then `child_signals` */
    size_t count;
    int child_signals, sockets, news_pipe;
    int64_t deadline_ns;
    struct news news;
    size_t port_count;
};

static bool take_output(struct process *p)
{
    ssize_t len = p->output < 0 ? -1 : read(p->output, buffer_reserve(&p->tail, READ_BYTES), READ_BYTES);
    if (len == 0)
        close_if_open(&p->output);
    if (len <= 0)
        return false;
    p->tail.len += (size_t)len;
    if (p->tail.len >= SERVICE_TAIL_BYTES)
        buffer_drop_front(&p->tail, p->tail.len - SERVICE_TAIL_BYTES + 1);
    return true;
}

static _Noreturn void blame(struct steward *s, struct process *p, const char *what, const char *hint)
{
    AUTO_BUFFER struct buffer who = {0};
    buffer_add(&who, p->service->is_setup ? S("setup command") : S("service"));
    for (char *const *word = p->service->command; *word; word++) {
        const char *slash = strrchr(*word, '/');
        bool is_first = word == p->service->command;
        buffer_printf(&who, " %s%s", is_first ? "`" : "", is_first && slash ? slash + 1 : *word);
    }
    struct slice line = buffer_slice(&who), shown = slice_head(slice_cut_line(&line), 72);
    take_output(p);
    s->news.failed = true;
    snprintf(s->news.who, sizeof(s->news.who), "%.*s%s`", FMT(shown), shown.len < who.len ? "..." : "");
    snprintf(s->news.what, sizeof(s->news.what), "%s", what);
    snprintf(s->news.hint, sizeof(s->news.hint), "%s", hint);
    if (p->tail.len)
        memcpy(s->news.output, p->tail.ptr, p->tail.len);
    news_tell(s->news_pipe, &s->news);
    _exit(0);
}

static _Noreturn void blame_exit(struct steward *s, struct process *p, const char *hint)
{
    char how[64];
    describe_wait_status(p->status, how, sizeof(how));
    if (WIFEXITED(p->status) && WEXITSTATUS(p->status) == CANNOT_RUN)
        hint = "install it, or give its whole path; Debian keeps PostgreSQL in /usr/lib/postgresql/*/bin";
    blame(s, p, how, hint);
}

static _Noreturn void become(char *const *command, char **env, int output)
{
    sigset_t none;
    sigemptyset(&none);
    int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    environ = env;
    if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0 && setsid() >= 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0)
        execvp(command[0], command);
    struct error err = {0};
    error_set_errno(&err, "cannot run %s", command[0]);
    UNUSED ssize_t written = write(output, err.cause, strlen(err.cause));
    _exit(CANNOT_RUN);
}

static void spawn(struct steward *s, struct process *p, char *const *command)
{
    int ends[2];
    close_if_open(&p->output);
    p->tail.len = 0;
    if (pipe2(ends, O_CLOEXEC) != 0 || fcntl(ends[0], F_SETFL, O_NONBLOCK) != 0 || (p->pid = fork()) < 0)
        blame(s, p, "could not be given a process", "check the limits on processes and open files");
    if (p->pid == 0)
        become(command, s->env, ends[1]);
    close(ends[1]);
    p->output = ends[0];
}

static void reap(struct steward *s)
{
    struct signalfd_siginfo signal;
    UNUSED ssize_t len = read(s->child_signals, &signal, sizeof(signal));
    for (struct process *p = s->processes; p < s->processes + s->count; p++) {
        if (!p->pid || waitpid(p->pid, &p->status, WNOHANG) <= 0)
            continue;
        p->pid = 0;
        if (p->must_last)
            blame_exit(s, p,
                       "a service must stay in the foreground, and keep its files in the project or /tmp");
    }
}

/* Waits for output or an exit, at most `timeout_ms`. Does not return if a service has ended. */
static void attend(struct steward *s, int timeout_ms)
{
    for (size_t i = 0; i < s->count; i++)
        s->watched[i] = (struct pollfd){s->processes[i].output, POLLIN};
    s->watched[s->count] = (struct pollfd){s->child_signals, POLLIN};
    if (poll(s->watched, s->count + 1, timeout_ms) <= 0)
        return;
    for (size_t i = 0; i < s->count; i++)
        if (s->watched[i].revents)
            take_output(&s->processes[i]);
    if (s->watched[s->count].revents)
        reap(s);
}

/* The same, while `p` is yet to do what `missed` says it did not. */
static void await(struct steward *s, struct process *p, const char *missed, int timeout_ms)
{
    if (clock_monotonic_ns() > s->deadline_ns) {
        double seconds = (double)s->services.timeout_ns / (double)NS_PER_SECOND;
        blame(s, p, arena_printf(&s->arena, "%s within %g s", missed, seconds).ptr,
              "check the command, or allow it longer with --start-timeout");
    }
    attend(s, timeout_ms);
}

/* Notes the ports that have opened since the last look, and returns one of them, or 0. */
static uint16_t note_new_ports(struct steward *s, struct process *p)
{
    AUTO_ARENA struct arena scratch = {0};
    address_list listeners = {0};
    if (!listeners_find(s->sockets, &scratch, &listeners))
        blame(s, p, "cannot be watched", "load the kernel's modules: sudo modprobe -a inet_diag tcp_diag");
    uint16_t opened = 0;
    EACH (listener, listeners) {
        uint16_t port = address_port(listener);
        if (port == s->services.agent_port)
            blame(s, p, arena_printf(&s->arena, "listens on port %u, which is the agent's", port).ptr,
                  "give each a port of its own; --port is the agent's");
        if (!news_has_port(&s->news, port) && s->port_count < MAX_SERVICE_PORTS)
            s->news.ports[s->port_count++] = opened = port;
    }
    return opened;
}

static uint16_t await_port(struct steward *s, struct process *p)
{
    uint16_t wanted = p->service->port;
    const char *missed = wanted ? arena_printf(&s->arena, "did not listen on port %u", wanted).ptr
                                : "did not listen on any TCP port";
    for (;; await(s, p, missed, LISTEN_POLL_MS)) {
        uint16_t opened = note_new_ports(s, p);
        if (wanted ? news_has_port(&s->news, wanted) : opened != 0)
            return wanted ? wanted : opened;
    }
}

static void await_ready_command(struct steward *s, const struct service *service)
{
    static const char missed[] = "did not pass its `ready` command";
    struct process *probe = &s->processes[s->count - 1];
    probe->service = service;
    for (;;) {
        spawn(s, probe, service->ready);
        /* The deadline is checked between tries, when there is output to show; only a hung try is cut off. */
        while (probe->pid && clock_monotonic_ns() < s->deadline_ns + NS_PER_SECOND)
            attend(s, READY_PAUSE_MS);
        if (!probe->pid && probe->status == 0)
            return;
        await(s, probe, missed, 0);
        poll(NULL, 0, READY_PAUSE_MS);
    }
}

static void start_service(struct steward *s, struct process *p)
{
    p->must_last = true;
    spawn(s, p, p->service->command);
    uint16_t port = await_port(s, p);
    if (p->service->ready)
        await_ready_command(s, p->service);
    else
        while (postgres_is_starting(p->service, port))
            await(s, p, "did not finish starting", READY_PAUSE_MS);
}

static void run_setup(struct steward *s, struct process *p)
{
    spawn(s, p, p->service->command);
    while (p->pid)
        await(s, p, "did not end", READY_PAUSE_MS);
    if (p->status != 0)
        blame_exit(s, p, "it runs in the sandbox with the agent's variables, and cannot download anything");
}

static _Noreturn void steward_run(struct steward *s, int gate)
{
    s->count = s->services.list.count + 1;
    s->processes = arena_array(&s->arena, struct process, s->count);
    s->watched = arena_array(&s->arena, struct pollfd, s->count + 1);
    for (size_t i = 0; i < s->count; i++)
        s->processes[i].output = -1;
    struct process *p = s->processes;
    EACH (service, s->services.list) {
        p->service = service;
        s->deadline_ns = clock_monotonic_ns() + s->services.timeout_ns;
        (service->is_setup ? run_setup : start_service)(s, p);
        note_new_ports(s, p++);
    }
    news_tell(s->news_pipe, &s->news);
    UNUSED ssize_t written = write(gate, "", 1);
    for (;;)
        attend(s, -1);
}

/* Init still holds the channel and the doors. */
static void close_all_but(const int *kept, size_t count)
{
    int highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = kept[i] > highest ? kept[i] : highest;
    closefrom(highest + 1);
    for (int fd = STDERR_FILENO + 1; fd < highest; fd++) {
        size_t i = 0;
        while (i < count && kept[i] != fd)
            i++;
        if (i == count)
            close(fd);
    }
}

int steward_start(const struct order *order, int news, struct error *err)
{
    sigset_t child; /* which init has blocked */
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    AUTO_CLOSE int child_signals = signalfd(-1, &child, SFD_CLOEXEC);
    AUTO_CLOSE int sockets = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    int gate[2];
    pid_t steward = child_signals >= 0 && sockets >= 0 && pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
    if (steward < 0) {
        error_set_errno(err, "cannot start the services");
        return -1;
    }
    if (steward > 0) {
        close(gate[1]);
        return gate[0];
    }
    const int kept[] = {child_signals, sockets, news, gate[1]};
    close_all_but(kept, COUNT_OF(kept));
    if (!confine_agent(err)) {
        news_tell_error(news, err);
        _exit(1);
    }
    struct steward s = {.env = (char **)order->env.items,
                        .child_signals = child_signals,
                        .sockets = sockets,
                        .news_pipe = news};
    s.services = services_from_words(&s.arena, order->services);
    steward_run(&s, gate[1]);
}
