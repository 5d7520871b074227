/*
 * The keeper is understudy executed afresh: it has one thread and none of the captured data in its memory.
 * It makes the namespaces, stays outside them, and waits for the init inside.
 */
#include "replay/sandbox/inside.h"
#include "replay/sandbox/probe.h"
#include "replay/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define NAMESPACES \
    (CLONE_NEWUSER | CLONE_NEWNET | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS | \
     CLONE_NEWCGROUP)

void give_up(const struct error *err)
{
    struct greeting greeting = {.error = *err};
    _exit(channel_send(CHANNEL_FD, &greeting, sizeof(greeting), NULL, 0) ? 1 : 2);
}

static bool setting_is(const char *path, char value)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    char text[2];
    return fd >= 0 && read(fd, text, sizeof(text)) == sizeof(text) && text[0] == value && text[1] == '\n';
}

static void hint_at_permission(struct error *err)
{
    char program[PATH_MAX] = "";
    if (setting_is("/proc/sys/kernel/apparmor_restrict_unprivileged_userns", '1') &&
        readlink("/proc/self/exe", program, sizeof(program) - 1) > 0)
        error_hint(
            err,
            "AppArmor restricts user namespaces here; allow them for this program: "
            "echo 'abi <abi/4.0>, profile understudy \"%s\" flags=(unconfined) { userns, }' | "
            "sudo tee /etc/apparmor.d/understudy && sudo apparmor_parser -r /etc/apparmor.d/understudy",
            program);
    else if (setting_is("/proc/sys/kernel/unprivileged_userns_clone", '0'))
        error_hint(err, "allow user namespaces: sudo sysctl kernel.unprivileged_userns_clone=1");
    else
        error_hint(err, "this process may not use namespaces; in Docker, start the container with "
                        "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
                        "--security-opt systempaths=unconfined");
}

bool blame_machine(struct error *err, int code, const char *fix_otherwise)
{
    err->machine = true;
    if (code == EPERM || code == EACCES)
        hint_at_permission(err);
    else
        error_hint(err, "%s", fix_otherwise);
    return fail_while(err, "cannot build the sandbox, so nothing was run");
}

static bool write_setting(pid_t init, const char *name, const char *value)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/%s", init, name);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, value, strlen(value)) > 0;
}

static bool map_one(pid_t init, const char *name, unsigned inner, unsigned outer)
{
    char line[64];
    snprintf(line, sizeof(line), "%u %u 1", inner, outer);
    return write_setting(init, name, line);
}

/*
 * Root in a user namespace has no power over the files of users who are not mapped. So under sudo all are
 * mapped, and the agent runs as the project's owner. Anyone else can only be themselves.
 *
 * PostgreSQL refuses to run as user 0. So where there are services, user 0 goes by 1000 inside, and the other
 * way round. That changes the numbers that programs see, and nothing that they may do.
 */
static bool map_users(pid_t init, bool has_services, struct identity *agent)
{
    static const char everyone[] = "0 0 4294967295";
    static const char swapped[] = "1000 0 1\n0 1000 1\n1 1 999\n1001 1001 4294966294";
    const uid_t root_inside = has_services ? 1000 : 0;
    struct stat project;
    if (geteuid() == 0 && stat(".", &project) == 0 &&
        write_setting(init, "uid_map", has_services && project.st_uid == 0 ? swapped : everyone)) {
        *agent = (struct identity){project.st_uid ? project.st_uid : root_inside, project.st_gid};
        return write_setting(init, "gid_map", everyone);
    }
    *agent = (struct identity){geteuid() ? geteuid() : root_inside, getegid()};
    return map_one(init, "uid_map", agent->uid, geteuid()) && write_setting(init, "setgroups", "deny") &&
           map_one(init, "gid_map", agent->gid, agent->gid);
}

static bool refused(struct error *err, const char *step)
{
    int code = errno;
    error_set_errno(err, "cannot %s", step);
    return blame_machine(err, code,
                         "the kernel needs user namespaces, and room for more of them: "
                         "sudo sysctl user.max_user_namespaces=10000 user.max_net_namespaces=10000");
}

/*
 * understudy measures a sandbox ten times a second. In between, the kernel stops a flood of processes, well
 * enough above the limit for the excess to be seen. If memory runs out, it picks the agent before production.
 */
static void set_backstops(pid_t init, uint64_t max_processes)
{
    struct rlimit now, most = {2 * max_processes + 2, 2 * max_processes + 2};
    if (max_processes && max_processes < INT_MAX && getrlimit(RLIMIT_NPROC, &now) == 0 &&
        most.rlim_cur < now.rlim_cur)
        prlimit(init, RLIMIT_NPROC, &most, NULL);
    write_setting(init, "oom_score_adj", "1000");
}

static bool keep(const struct order *order, struct error *err)
{
    if (order->folder && chdir(order->folder) != 0)
        return fail_errno(err, "cannot enter %s", order->folder);
    int go[2];
    if (pipe2(go, O_CLOEXEC) != 0)
        return fail_errno(err, "cannot make a pipe");
    struct identity agent;
    pid_t init = (pid_t)syscall(SYS_clone, NAMESPACES | SIGCHLD, NULL, NULL, NULL, NULL);
    if (init < 0)
        return refused(err, "create namespaces");
    if (init == 0) {
        close(go[1]);
        if (read(go[0], &agent, sizeof(agent)) != sizeof(agent))
            _exit(1);
        close(go[0]);
        init_run(order, agent);
    }
    set_backstops(init, order->max_processes);
    if (!map_users(init, order->services.count > 0, &agent) ||
        write(go[1], &agent, sizeof(agent)) != sizeof(agent))
        return refused(err, "map users into the namespace");
    close(CHANNEL_FD);
    /* The kernel lets init be reaped only when every other process of its namespace has gone. */
    TEMP_FAILURE_RETRY(waitpid(init, NULL, 0));
    return true;
}

void sandbox_main(int argc, char **argv)
{
    if (argc == 2 + FACT_COUNT && strcmp(argv[1], PROBER_WORD) == 0)
        probe_run(argv + 2);
    if (argc != 1 || strcmp(argv[0], KEEPER_NAME) != 0)
        return;
    closefrom(CHANNEL_FD + 1);
    struct arena arena = {0};
    struct order order;
    struct error err = {0};
    if (!order_read(ORDER_FD, &arena, &order, &err) || !keep(&order, &err))
        give_up(&err);
    _exit(0);
}
