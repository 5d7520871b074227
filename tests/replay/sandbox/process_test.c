#include "replay/sandbox/channel.h"
#include "tests/replay/sandbox/stage.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <poll.h>
#include <seccomp.h>
#include <sys/syscall.h>
#include <sys/wait.h>

TEST(the_end_is_described)
{
    start_shell("echo last words >&2; exit 3");
    assert_text(await_exit(), "last words\n");
    assert_string_equal(run.end, "exited with status 3");
    assert_int_equal(sandbox_connect(run.sandbox, 80, &run.err), -1);
    start_shell("(true &); kill -SEGV $$");
    await_exit();
    assert_string_equal(run.end, "was killed by SIGSEGV");
}

TEST(only_the_tail_of_the_output_is_kept)
{
    start_shell("seq 500000");
    struct slice tail = await_exit();
    assert_int_equal(tail.len, 4096);
    assert_true(slice_ends_with(tail, S("\n500000\n")));
}

TEST(a_command_that_cannot_run_is_bad_input)
{
    assert_false(start((struct sandbox_options){.command = COMMAND("no-such-agent")}));
    assert_string_equal(run.err.cause, "cannot run no-such-agent: No such file or directory");
    assert_false(run.err.machine);
    put_file("plain", "");
    assert_false(start((struct sandbox_options){.command = COMMAND("./plain")}));
    assert_non_null(strstr(run.err.hint, "chmod"));
}

TEST(nothing_is_inherited)
{
    AUTO_CLOSE int inheritable = fcntl(STDERR_FILENO, F_DUPFD, 20);
    assert_return_code(inheritable, errno);
    signal(SIGPIPE, SIG_IGN);
    setenv("UNDERSTUDY_KEY", "canary", 1);
    setenv("SHOP_TOKEN", "canary", 1);
    setenv("OTHER", "canary", 1);
    start_shell("echo $(ls /proc/self/fd) $(readlink /proc/self/fd/0); ls /proc/1/fd/0/ /proc/1/root/ 2>&-\n"
                "grep -ls 'can[a]ry' /proc/[0-9]*/environ /proc/[0-9]*/cmdline\n"
                "cut -d' ' -f6,7 /proc/$$/stat; grep -E '^(Sig(Blk|Ign)|Cap|NoNew)' /proc/self/status | grep "
                "-v '\t0*$'");
    assert_text(await_exit(), "0 1 2 3 /dev/null\n2 0\nNoNewPrivs:\t1\n");
    assert_non_null(
        strstr(sandbox_withheld(run.sandbox), "replaced: SHOP_TOKEN; variables that it withheld: OTHER"));
}

TEST(system_calls_that_cross_the_boundary_are_refused)
{
    static const char script[] =
        "import ctypes, errno\n"
        "libc = ctypes.CDLL(None, use_errno=True)\n"
        "for call in (%d, 0), (%d, 0, 0), (%d, 0, 0), (%d, 40, 1, 0), (%d, 0, 0x5412, 0):\n"
        "    libc.syscall(*call); print(errno.errorcode[ctypes.get_errno()], end=' ')\n";
    start_python(
        arena_printf(test_arena(), script, SYS_unshare, SYS_keyctl, SYS_io_uring_setup, SYS_socket, SYS_ioctl)
            .ptr);
    assert_text(await_exit(), "EPERM EPERM ENOSYS EAFNOSUPPORT EPERM ");
}

static void start_caller(void *unused UNUSED)
{
    start_python("import socket; socket.create_connection(('alive.test', 80)).recv(1); print('alive')");
}

TEST(a_sandbox_outlives_the_thread_that_started_it)
{
    uv_thread_t thread;
    assert_int_equal(uv_thread_create(&thread, start_caller, NULL), 0);
    uv_thread_join(&thread);
    assert_text(await_exit(), "alive\n");
}

/* A daemon inside holds a connection, which ends only when the daemon does. */
static int connect_to_daemon(void)
{
    start_python("import os, socket, time\n"
                 "server = socket.create_server(('', 80))\n"
                 "if os.fork() == 0: os.setsid(); print('ready'); held = server.accept(); print('held')\n"
                 "time.sleep(100)\n");
    await_output("ready");
    int fd = sandbox_connect(run.sandbox, 80, &run.err);
    await_output("held");
    return fd;
}

TEST(stopping_ends_every_process)
{
    AUTO_CLOSE int fd = connect_to_daemon();
    stop();
    assert_int_equal(poll(&(struct pollfd){fd, POLLIN}, 1, -1), 1);
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

TEST(nothing_survives_a_kill)
{
    int ends[2], fd;
    assert_return_code(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends), errno);
    pid_t owner = fork();
    if (owner == 0) {
        uv_loop_fork(&run.loop);
        fd = connect_to_daemon();
        raise(channel_send(ends[0], "", 1, &fd, 1) ? SIGKILL : SIGABRT);
    }
    assert_true(channel_receive(ends[1], &(char){0}, 1, &fd, 1));
    assert_int_equal(poll(&(struct pollfd){fd, POLLIN}, 1, -1), 1);
    waitpid(owner, NULL, 0);
    close(fd);
    close(ends[0]);
    close(ends[1]);
}

/* Whether starting fails with `fix` on a machine where `call` gives `code`. */
static bool machine_is_blamed(int call, const struct scmp_arg_cmp *condition, uint32_t code, const char *fix)
{
    pid_t child = fork();
    if (child == 0) {
        scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
        seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(code), call, condition != NULL, condition);
        _exit(seccomp_load(filter) != 0 || start((struct sandbox_options){.command = COMMAND("true")}) ||
              !run.err.machine || !strstr(run.err.hint, fix));
    }
    int status = 1;
    waitpid(child, &status, 0);
    return status == 0;
}

TEST(a_machine_that_cannot_build_it_gets_the_fix)
{
    struct scmp_arg_cmp new_user = SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER);
    assert_true(machine_is_blamed(SYS_clone, &new_user, EPERM, "unconfined"));
    assert_true(machine_is_blamed(SYS_clone, &new_user, ENOSPC, "max_user_namespaces"));
    assert_true(machine_is_blamed(SYS_socket, &SCMP_A2(SCMP_CMP_EQ, NETLINK_NETFILTER), EPROTONOSUPPORT,
                                  "nft_tproxy"));
    assert_true(machine_is_blamed(SYS_mount, NULL, EACCES, "unconfined"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        STAGED(the_end_is_described),
        STAGED(only_the_tail_of_the_output_is_kept),
        STAGED(a_command_that_cannot_run_is_bad_input),
        STAGED(nothing_is_inherited),
        STAGED(system_calls_that_cross_the_boundary_are_refused),
        STAGED(a_sandbox_outlives_the_thread_that_started_it),
        STAGED(stopping_ends_every_process),
        STAGED(nothing_survives_a_kill),
        STAGED(a_machine_that_cannot_build_it_gets_the_fix),
    };
    return stage_main(argc, argv, tests, COUNT_OF(tests));
}
