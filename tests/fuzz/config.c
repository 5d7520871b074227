/*
 * The first line is a command and its words, and the rest is its configuration. A refusal has a cause and a
 * next step, and names the file unless the words are refused without it.
 */
#include "cli/commands.h"
#include "cli/options.h"
#include "redact/redact.h"
#include "tests/support/fuzz_file.h"

static bool accepts(const struct command *command, struct slice line, const char *path, struct error *err)
{
    AUTO_ARENA struct arena arena = {0};
    word_list words = {0};
    *list_push(&arena, &words) = arena_printf(&arena, "--config=%s", path).ptr;
    while (line.len)
        *list_push(&arena, &words) = arena_copy(&arena, slice_cut(&line, ' ')).ptr;
    *list_push(&arena, &words) = NULL;
    struct invocation call = {.arena = &arena};
    bool accepted = parse_options(command, (char *const *)words.items, &call, err);
    rules_free(call.rules);
    assert(accepted || (err->cause[0] && err->hint[0]));
    return accepted;
}

static const struct command *command_named(struct slice name)
{
    for (const struct command *const *command = all_commands; *command; command++)
        if (slice_equal(name, slice_of((*command)->name)))
            return *command;
    return &watch_command; /* which reads every section */
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice text = slice_at(data, size), line = slice_cut_line(&text);
    const struct command *command = command_named(slice_cut(&line, ' '));
    const char *path = fuzz_file(&arena, "understudy.yaml", text);
    struct error err = {0};
    bool accepted = accepts(command, line, path, &err);
    unlink(path);
    assert(accepted || strstr(err.cause, path) || !accepts(command, line, "/dev/null", &err));
    return 0;
}
