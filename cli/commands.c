#include "cli/commands.h"

#include "cli/capturing_options.h"
#include "cli/help.h"
#include "cli/man_page.h"
#include "cli/monitor.h"
#include "cli/options.h"
#include "cli/privileges.h"
#include "cli/progress.h"
#include "cli/reload.h"
#include "redact/redact.h"

#include <errno.h>
#include <poll.h>

#define COMMAND_ADDRESS(name) &name##_command,
const struct command *const all_commands[] = {COMMANDS(COMMAND_ADDRESS) NULL};

static const struct command *find_command(const char *name, struct error *err)
{
    struct suggestion nearest = {.typed = slice_of(name)};
    for (const struct command *const *command = all_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0)
            return *command;
        suggestion_consider(&nearest, (*command)->name);
    }
    error_set(err, name[0] == '-' ? "a command must come before '%s'" : "there is no command '%s'", name);
    if (nearest.name)
        error_hint(err, "did you mean '%s'?", nearest.name);
    else
        error_hint(err, "'understudy --help' lists the commands");
    return NULL;
}

static void free_rules(struct invocation *call)
{
    rules_free(call->rules);
}

static enum exit_status run_command(const struct command *command, char *const *words)
{
    AUTO_ARENA struct arena arena = {0};
    AUTO(free_rules) struct invocation call = {.arena = &arena};
    struct error err;
    if (asks_for_help(words)) {
        print_command_help(stdout, command);
        return EXIT_FINE;
    }
    if (!forbid_core_dumps(&err))
        return report_error(&err);
    hangups_hold(true);
    bool ready = parse_options(command, words, &call, &err);
    const struct capturing_args *capturing = options_struct(command, &call, capturing_options);
    hangups_hold(capturing && !capturing->files.count);
    monitor_choose_log(command, &call, words);
    ready = ready && monitor_open(command, &call, &err);
    enum exit_status status = ready ? command->run(&call) : report_error(&err);
    monitor_close();
    return status;
}

static enum exit_status dispatch(char *const *words)
{
    if (!words[0]) {
        print_overview(stderr, all_commands);
        return EXIT_BAD_INPUT;
    }
    if (slice_is_one_of(slice_of(words[0]), "--version version")) {
        puts("understudy " UNDERSTUDY_VERSION);
        return EXIT_FINE;
    }
    bool help = slice_is_one_of(slice_of(words[0]), "help --help -h");
    if (help && (!words[1] || slice_is_one_of(slice_of(words[1]), "help --help -h"))) {
        print_overview(stdout, all_commands);
        return EXIT_FINE;
    }
    if (help && strcmp(words[1], "--markdown") == 0) {
        print_reference(stdout, all_commands);
        return EXIT_FINE;
    }
    if (help && strcmp(words[1], "--man") == 0) {
        print_man_page(stdout, all_commands);
        return EXIT_FINE;
    }
    struct error err;
    const struct command *command = find_command(words[help], &err);
    if (!command)
        return report_error(&err);
    if (!help)
        return run_command(command, words + 1);
    print_command_help(stdout, command);
    return EXIT_FINE;
}

/* Whether standard output is a pipe that its reader has left, as `head` does. That is no fault of ours. */
static bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}

enum exit_status run_command_line(char *const *argv)
{
    enum exit_status status = dispatch(argv[0] ? argv + 1 : argv);
    progress_clear();
    errno = 0;
    if ((fflush(stdout) == 0 && !ferror(stdout)) || reader_has_left())
        return status;
    struct error err;
    error_set(&err, "cannot write to standard output: %s", errno ? strerror(errno) : "a write failed");
    error_hint(&err, "what was printed is incomplete; check that there is room for it");
    err.machine = true;
    return report_error(&err);
}
