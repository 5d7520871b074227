#include "replay/sandbox/view.h"
#include "tests/replay/sandbox/stage.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

TEST(changes_to_the_project_are_thrown_away)
{
    put_file("odd, name: here/src/kept", "old\n");
    put_file("odd, name: here/gone", "old\n");
    assert_return_code(chdir("odd, name: here"), errno);
    for (int round = 0; round < 2; round++) {
        start_shell(
            "echo new >> src/kept; rm gone; mkdir made ~/.cache /tmp/x; cat src/kept; ls; echo ${PWD#$HOME}");
        assert_text(await_exit(), "old\nnew\nmade\nsrc\n/project/odd, name: here\n");
    }
    assert_int_equal(access("made", F_OK), -1);
}

TEST(the_rest_is_missing_or_read_only)
{
    put_file("../.ssh/id", "canary");
    assert_return_code(symlink("../.ssh/id", "link"), errno);
    start_shell(
        "ls -A ~; for f in link /etc/shadow /etc/ssh /run /sys /dev/tty; do test -e $f && echo $f; done\n"
        "for f in / /usr /etc /etc/hosts /etc/ld.so.cache /proc/sys/kernel/hostname; do\n"
        "    test -w $f && echo $f; done; echo out > /dev/stdout");
    assert_text(await_exit(), "project\nout\n");
}

TEST(env_files_are_empty)
{
    put_file(".env", "canary");
    put_file("api/.env.production", "canary");
    put_file("config/secrets", "canary");
    put_file(".git/config", "canary");
    put_file(".env.example", "example ");
    put_file("tool/.env/pyvenv.cfg", "virtualenv");
    assert_return_code(symlink("config/secrets", "prod.env"), errno);
    start_shell("cat .env api/.env.production prod.env config/secrets .git/config .env.example tool/.env/*");
    assert_text(await_exit(), "example virtualenv");
    assert_non_null(strstr(sandbox_withheld(run.sandbox), "api/.env.production"));
}

TEST(hidden_paths_are_missing_even_if_they_appear_later)
{
    put_file("data/key", "canary");
    put_file("data/plain", "plain");
    put_file("fixtures/a", "canary");
    put_file("fixtures/.env", "canary");
    assert_return_code(symlink("data/key", "alias"), errno);
    const char *script =
        "echo ready; until ls | grep -q go; do sleep .01; done; cat data/* alias fixtures/a run 2>&-";
    assert_true(start((struct sandbox_options){
        .command = COMMAND("sh", "-c", script),
        .hidden =
            STRINGS("alias", "./fixtures/", "fixtures/a", in_home("project/run"), "run", "/no/such/file"),
    }));
    await_output("ready");
    put_file("run", "canary");
    put_file("go", "");
    assert_text(await_exit(), "ready\nplain");
}

TEST(fifos_do_not_lead_out)
{
    put_file("../tool/bin/agent", "#!/bin/sh\nfor f in fifo ../tool/bin/fifo; do echo x 1<> $f; done");
    const char *paths[] = {"fifo", "../tool/bin/fifo"};
    int canaries[2];
    for (size_t i = 0; i < 2; i++) {
        assert_return_code(mkfifo(paths[i], 0666), errno);
        canaries[i] = open(paths[i], O_RDWR | O_NONBLOCK);
    }
    start((struct sandbox_options){.command = COMMAND("../tool/bin/agent")});
    assert_text(await_exit(), "");
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(read(canaries[i], &(char){0}, 1), -1);
        close(canaries[i]);
    }
}

TEST(a_project_may_hold_mounts)
{
    put_file("main", "main ");
    put_file(".env", "canary");
    put_file("key", "canary");
    put_file("../volume/package", "package ");
    assert_return_code(mkdir("deps", 0755), errno);
    assert_return_code(mkfifo("fifo", 0666), errno);
    assert_return_code(unshare(CLONE_NEWNS), errno);
    assert_return_code(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), errno);
    assert_return_code(mount("../volume", "deps", NULL, MS_BIND, NULL), errno);
    start((struct sandbox_options){
        .command = COMMAND("sh", "-c", "cat .env main deps/*; echo > deps/new; echo > main; ls"),
        .hidden = STRINGS("key"),
    });
    assert_text(await_exit(), "main package deps\nmain\n");
    assert_int_equal(access("deps/new", F_OK), -1);
    assert_return_code(umount("deps"), errno);
}

TEST(the_commands_installation_comes_along)
{
    put_file("../.tool/v1/bin/tool", "#!/usr/bin/env runtime\n");
    put_file("../.tool/v1/lib/data", "data ");
    put_file("../.tool/v1/credentials", "canary");
    put_file("../.runtime/bin/runtime",
             "#!/bin/sh\ncd; cat .tool/v1/lib/data .tool/v1/cred* .local/*/key 2>&-");
    put_file("../.local/share/key", "canary");
    assert_return_code(mkdir("../.local/bin", 0755), errno);
    assert_return_code(symlink("v1", "../.tool/current"), errno);
    assert_return_code(symlink("../../.tool/current/bin/tool", "../.local/bin/tool"), errno);
    setenv("PATH",
           arena_printf(test_arena(), "%s:%s:/bin", in_home(".local/bin"), in_home(".runtime/bin")).ptr, 1);
    start((struct sandbox_options){.command = COMMAND("tool")});
    assert_text(await_exit(), "data ");
}

TEST(a_script_brings_its_folder_but_an_argument_does_not)
{
    put_file("../agents/main.sh", "cd; cat agents/prompt agents/.env node_modules/package \"$1\" 2>&-");
    put_file("../agents/prompt", "prompt ");
    put_file("../agents/.env", "canary");
    put_file("../node_modules/package", "package");
    put_file("../notes/private", "canary");
    start((struct sandbox_options){.command = COMMAND("sh", "../agents/main.sh", in_home("notes/private"))});
    assert_text(await_exit(), "prompt package");
}

TEST(too_wide_a_project_is_refused)
{
    assert_false(start((struct sandbox_options){.command = COMMAND("true"), .hidden = STRINGS(".")}));
    assert_non_null(strstr(run.err.cause, "must be hidden"));
    const char *folders[] = {in_home(""), "/tmp", "/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        assert_return_code(chdir(folders[i]), errno);
        assert_false(start((struct sandbox_options){.command = COMMAND("true")}));
        assert_false(run.err.machine);
        assert_non_null(strstr(run.err.hint, "folder of its own"));
    }
}

TEST(the_home_of_whoever_ran_sudo_is_refused)
{
    struct order order = {.home = "/nowhere", .sudo_home = in_home("project")};
    assert_false(view_plan(&(struct view){.arena = test_arena()}, &order, &run.err));
    assert_non_null(strstr(run.err.hint, "folder of its own"));
}

TEST(under_sudo_the_agent_is_the_projects_owner)
{
    if (chown(".", 4321, 4321) != 0)
        skip();
    assert_return_code(chmod(".", 0700), errno);
    start_shell("touch new ~/new && id -u > /dev/stdout");
    assert_text(await_exit(), "4321\n");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        STAGED(changes_to_the_project_are_thrown_away),
        STAGED(the_rest_is_missing_or_read_only),
        STAGED(env_files_are_empty),
        STAGED(hidden_paths_are_missing_even_if_they_appear_later),
        STAGED(fifos_do_not_lead_out),
        STAGED(a_project_may_hold_mounts),
        STAGED(the_commands_installation_comes_along),
        STAGED(a_script_brings_its_folder_but_an_argument_does_not),
        STAGED(too_wide_a_project_is_refused),
        STAGED(the_home_of_whoever_ran_sudo_is_refused),
        STAGED(under_sudo_the_agent_is_the_projects_owner),
    };
    return stage_main(argc, argv, tests, COUNT_OF(tests));
}
