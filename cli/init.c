#include "cli/commands.h"
#include "cli/config_draft.h"
#include "cli/inputs.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "core/base/utf8.h"

#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_PORT = 8080 };

#define CONFIG_FILE "understudy.yaml"
#define SCENARIO_FILE "first-scenario.yaml"
#define FIXTURE_FILE "first-scenario.jsonl"

static const char first_scenario[] =
    "# A scenario is played as written, so it must hold no real person's data.\n"
    "title: A customer asks for a refund\n"
    "talk:\n"
    "  request: POST /chat\n"
    "  body: {message: \"{text}\"}   # \"{conversation}\" gives an id, if the agent needs one\n"
    "turns:\n"
    "  - I would like a refund for order 7.\n"
    "# expect:\n"
    "#   reply: {contains: refund}\n";

/* The same turn, for scripts that replay it under this name. */
static const char first_fixture[] =
    "{\"type\": \"header\", \"format\": 1, \"redacted\": true}\n"
    "{\"type\": \"case\", \"id\": \"first\", \"doubts\": [\"" DOUBT_NO_BASELINE
    "\"], \"turns\": [{\"request\": "
    "{\"method\": \"POST\", \"host\": \"localhost\", \"target\": \"/chat\", "
    "\"headers\": [[\"content-type\", \"application/json\"]], "
    "\"body\": \"{\\\"message\\\": \\\"I would like a refund for order 7.\\\"}\"}}]}\n";

struct init_args {
    uint16_t port;
    bool force, print, schema;
};

static const struct option_def init_options[] = {
    {.name = "port",
     .value = "N",
     .type = OPTION_PORT,
     .field = offsetof(struct init_args, port),
     .help = "The port that the agent listens on (default: the fixture's, or 8080 without one)"},
    {.name = "force",
     .type = OPTION_FLAG,
     .field = offsetof(struct init_args, force),
     .help = "Replace the files if they exist"},
    {.name = "print",
     .type = OPTION_FLAG,
     .field = offsetof(struct init_args, print),
     .help = "Print the configuration, and write no file"},
    {.name = "schema",
     .type = OPTION_FLAG,
     .field = offsetof(struct init_args, schema),
     .help = "Print the JSON Schema of understudy.yaml, and do nothing else"},
    {0},
};

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Whole or not at all: a replacement is written beside the old file first. */
static bool save(struct arena *arena, const char *path, struct slice text, bool replace, struct error *err)
{
    const char *draft = replace ? arena_printf(arena, ".%s.%d", path, (int)getpid()).ptr : path;
    FILE *file = fopen(draft, "wxe");
    if (!file)
        return fail_errno(err, "cannot create %s", path);
    bool written = fwrite(text.ptr, 1, text.len, file) == text.len;
    if (fclose(file) != 0 || !written || (replace && rename(draft, path) != 0)) {
        error_set_errno(err, "cannot write %s", path);
        unlink(draft);
        return false;
    }
    fprintf(stderr, "Wrote %s.\n", path);
    return true;
}

static bool save_unless_there(const struct invocation *call, const char *path, struct slice text,
                              struct error *err)
{
    const struct init_args *args = call->args;
    if (args->force || !exists(path))
        return save(call->arena, path, text, args->force, err);
    fprintf(stderr, "Kept %s, which exists already.\n", path);
    return true;
}

static bool check(const struct invocation *call, struct error *err)
{
    const struct init_args *args = call->args;
    if (call->operands.count == 0 && !call->agent_command) {
        error_set(err, "init needs a fixture or the agent's command");
        return fail_hint(err,
                         "run 'understudy init cases.jsonl.zst', or 'understudy init -- node agent.mjs'");
    }
    for (char *const *word = call->agent_command; word && *word; word++)
        if (!utf8_is_valid(slice_of(*word)))
            return fail(err, "word %td of the command is not UTF-8, which YAML needs",
                        word - call->agent_command + 1);
    /* The other spelling counts too, since the new file would hide it. */
    const char *present = exists(CONFIG_FILE) ? CONFIG_FILE : "understudy.yml";
    if (args->force || args->print || !exists(present))
        return true;
    error_set(err, "%s exists already", present);
    return fail_hint(err, "add --force to start again, or --print to see what would be written");
}

static bool read_fixtures(const struct invocation *call, struct survey *survey, struct error *err)
{
    AUTO_INPUTS struct inputs inputs = {0};
    if (!inputs_open(&inputs, call->arena, call->operands, (word_list){0}, err))
        return false;
    struct progress progress = progress_start("reading", "cases", inputs_case_count(&inputs));
    for (struct agent_case *c; (c = inputs_next(&inputs)); case_free(c)) {
        survey_add(survey, c);
        progress_update(&progress, survey->cases);
    }
    progress_clear();
    if (!inputs_intact(&inputs, err))
        return false;
    if (survey->cases)
        return true;
    error_set(err, "there are no cases to learn from");
    return fail_hint(err, "capture some first, or start without any: understudy init -- node agent.mjs");
}

static void print_next_step(const struct invocation *call, uint16_t port)
{
    if (call->operands.count == 0)
        fputs("Edit the request in " SCENARIO_FILE " to suit your agent. Until it has an `expect`, it is "
              "inconclusive and its actions are listed as proposed.\n",
              stderr);
    print_styled(stderr, STYLE_PLAIN, "Next: understudy replay %s%s -o runs/%s",
                 call->operands.count ? call->operands.items[0] : SCENARIO_FILE, port ? "" : " --port N",
                 call->agent_command ? "" : " -- COMMAND");
    fputc('\n', stderr);
}

static bool initialise(const struct invocation *call, struct slice schema, struct error *err)
{
    const struct init_args *args = call->args;
    bool has_fixture = call->operands.count > 0;
    AUTO(survey_free) struct survey survey = {.arena = call->arena, .port = has_fixture ? 0 : USUAL_PORT};
    if (!check(call, err) || (has_fixture && !read_fixtures(call, &survey, err)))
        return false;
    uint16_t port = args->port ? args->port : survey.port;
    AUTO_BUFFER struct buffer config = {0};
    draft_config(&config, &survey, port, call->agent_command);
    if (args->print) {
        fwrite(config.ptr, 1, config.len, stdout);
        return true;
    }
    if (!save(call->arena, CONFIG_FILE, buffer_slice(&config), args->force, err) ||
        !save_unless_there(call, SCHEMA_FILE, schema, err) ||
        (!has_fixture && !save_unless_there(call, SCENARIO_FILE, slice_of(first_scenario), err)) ||
        (!has_fixture && !save_unless_there(call, FIXTURE_FILE, slice_of(first_fixture), err)))
        return false;
    print_next_step(call, port);
    return true;
}

static enum exit_status run_init(const struct invocation *call)
{
    const struct init_args *args = call->args;
    AUTO_BUFFER struct buffer schema = {0};
    draft_schema(&schema);
    if (args->schema) {
        fwrite(schema.ptr, 1, schema.len, stdout);
        return EXIT_FINE;
    }
    struct error err;
    return initialise(call, buffer_slice(&schema), &err) ? EXIT_FINE : report_error(&err);
}

const struct command init_command = {
    .name = "init",
    .summary = "Write a starting configuration, from a fixture or for a command",
    .usage = "[FIXTURE...] [OPTIONS] [-- COMMAND...]",
    .description =
        "Writes a commented " CONFIG_FILE
        " in the working directory, with the port, hosts and tools that the "
        "fixtures show, and " SCHEMA_FILE " for editors. With no fixture it also writes " SCENARIO_FILE
        ", to edit and replay, and the same turn as a fixture. COMMAND is not run.",
    .examples = "understudy init cases.jsonl.zst -- node agent.mjs\n"
                "understudy init --port 8000 -- python3 agent.py",
    .groups = (const struct option_group[]){{init_options, 0}, {0}},
    .args_size = sizeof(struct init_args),
    .takes_operands = true,
    .takes_agent_command = true,
    .run = run_init,
};
