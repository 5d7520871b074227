#include "tests/replay/sandbox/stage.h"

#include <fcntl.h>
#include <ftw.h>
#include <grp.h>
#include <linux/ipv6.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { NOBODY = 65534, ORDINARY_ID = 1000, GIVE_UP_SECONDS = 60 };
enum role { NESTED_ROOT, ORDINARY_USER, REAL_ROOT, ROLE_COUNT };

struct run run;
static char home[64];

void put_file(const char *path, const char *text)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));)
        mkdir(arena_copy(test_arena(), slice_at(path, (size_t)(slash - path))).ptr, 0755);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, strncmp(text, "#!", 2) == 0 ? 0755 : 0644);
    assert_int_equal(write(fd, text, strlen(text)), strlen(text));
}

const char *in_home(const char *path)
{
    return arena_printf(test_arena(), "%s/%s", home, path).ptr;
}

/* Gives the test's own namespace the addresses, beyond loopback's, that agents are told to call. */
static void assign_addresses(void)
{
    AUTO_CLOSE int fd4 = socket(AF_INET, SOCK_DGRAM, 0);
    AUTO_CLOSE int fd6 = socket(AF_INET6, SOCK_DGRAM, 0);
    assert_return_code(ioctl(fd4, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}),
                       errno);
    const char *addresses[] = {"198.18.0.1", "198.19.255.1"};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        struct ifreq alias = {.ifr_name = {'l', 'o', ':', (char)('0' + i)}};
        uv_ip4_addr(addresses[i], 0, (struct sockaddr_in *)&alias.ifr_addr);
        assert_return_code(ioctl(fd4, SIOCSIFADDR, &alias), errno);
    }
    struct in6_ifreq request = {.ifr6_prefixlen = 128, .ifr6_ifindex = (int)if_nametoindex("lo")};
    uv_inet_pton(AF_INET6, "2001:db8::7", &request.ifr6_addr);
    assert_return_code(ioctl(fd6, SIOCSIFADDR, &request), errno);
}

static void enter_namespaces(enum role role)
{
    if (role == ORDINARY_USER && geteuid() == 0 && setgroups(0, NULL) == 0 && setgid(NOBODY) == 0) {
        assert_return_code(setuid(NOBODY), errno);
        prctl(PR_SET_DUMPABLE, 1);
    }
    int inner = role == ORDINARY_USER ? ORDINARY_ID : 0;
    const char *uid_map = arena_printf(test_arena(), "%d %u 1", inner, geteuid()).ptr;
    const char *gid_map = arena_printf(test_arena(), "%d %u 1", inner, getegid()).ptr;
    assert_return_code(unshare(CLONE_NEWNET | (role == REAL_ROOT ? 0 : CLONE_NEWUSER | CLONE_NEWNS)), errno);
    if (role != REAL_ROOT) {
        put_file("/proc/self/uid_map", uid_map);
        put_file("/proc/self/setgroups", "deny");
        put_file("/proc/self/gid_map", gid_map);
    }
    assign_addresses();
}

static bool is_real_root(void)
{
    struct stat proc;
    return geteuid() == 0 && stat("/proc/1", &proc) == 0 && proc.st_uid == 0 && setgroups(0, NULL) == 0;
}

int stage_main(int argc, char **argv, const struct CMUnitTest *tests, size_t count)
{
    static const char *const names[] = {"root of a user namespace", "ordinary user", "real root"};
    sandbox_main(argc, argv);
    int failed = 0;
    for (enum role role = 0; role < (is_real_root() ? ROLE_COUNT : REAL_ROOT); role++) {
        pid_t child = fork();
        if (child == 0) {
            enter_namespaces(role);
            exit(_cmocka_run_group_tests(names[role], tests, count, NULL, NULL) != 0);
        }
        int status = 1;
        waitpid(child, &status, 0);
        failed |= status != 0;
    }
    return failed;
}

int stage_setup(void **state UNUSED)
{
    alarm(GIVE_UP_SECONDS);
    snprintf(home, sizeof(home), "/tmp/understudy-home-XXXXXX");
    return !mkdtemp(home) || clearenv() || setenv("HOME", home, 1) || setenv("PATH", "/usr/bin:/bin", 1) ||
           mkdir(in_home("project"), 0755) || chdir(in_home("project")) || uv_loop_init(&run.loop);
}

static int remove_entry(const char *path, const struct stat *info UNUSED, int type UNUSED,
                        struct FTW *at UNUSED)
{
    remove(path);
    return 0;
}

int stage_teardown(void **state UNUSED)
{
    stop();
    return uv_loop_close(&run.loop) || chdir("/") || nftw(home, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void on_connection(void *user UNUSED, int fd, const struct destination *to)
{
    buffer_printf(&run.events, "tcp %s %u\n", to->host, to->port);
    assert_true(fcntl(fd, F_GETFL) & O_NONBLOCK);
    send(fd, "sink", 4, MSG_NOSIGNAL);
    close(fd);
}

static void on_datagram(void *user UNUSED, const struct destination *to)
{
    buffer_printf(&run.events, "udp %s %u\n", to->host, to->port);
}

static void on_end(void *user UNUSED, const char *how)
{
    snprintf(run.end, sizeof(run.end), "%s", how);
}

bool start(struct sandbox_options options)
{
    static const struct sandbox_events events = {on_connection, on_datagram, on_end};
    stop();
    run.sandbox = sandbox_start(&run.loop, &options, &events, NULL, &run.err);
    return run.sandbox != NULL;
}

static void must_start(char *const *command)
{
    if (!start((struct sandbox_options){.command = command}))
        fail_msg("%s", run.err.cause);
}

void start_shell(const char *script)
{
    must_start(COMMAND("sh", "-c", script));
}

void start_python(const char *script)
{
    must_start(COMMAND("python3", "-ISuc", script));
}

void await_output(const char *text)
{
    while (!slice_contains(sandbox_output(run.sandbox), slice_of(text))) {
        if (run.end[0])
            fail_msg("the agent %s: %.*s", run.end, FMT(sandbox_output(run.sandbox)));
        uv_run(&run.loop, UV_RUN_ONCE);
    }
}

struct slice await_exit(void)
{
    if (!run.sandbox)
        fail_msg("%s", run.err.cause);
    while (!run.end[0])
        uv_run(&run.loop, UV_RUN_ONCE);
    return sandbox_output(run.sandbox);
}

void stop(void)
{
    sandbox_stop(TAKE(run.sandbox));
    uv_run(&run.loop, UV_RUN_DEFAULT);
    buffer_free(&run.events);
    run.events = (struct buffer){0};
    run.end[0] = '\0';
}
