#include "cli/browse.h"
#include "cli/case_har.h"
#include "cli/case_text.h"
#include "cli/commands.h"
#include "cli/progress.h"
#include "core/case/case_json.h"

struct show_args {
    struct browse_args browse;
    word_list ids;
    bool full;
};

static const struct option_def show_options[] = {
    {.name = "case",
     .value = "ID",
     .type = OPTION_TEXTS,
     .field = offsetof(struct show_args, ids),
     .help = "Only this case; the start of its id is enough"},
    {.name = "full",
     .type = OPTION_FLAG,
     .field = offsetof(struct show_args, full),
     .help = "Print the headers and the whole body of every message"},
    {.name = "format",
     .value = "NAME",
     .type = OPTION_CHOICE,
     .field = offsetof(struct show_args, browse.format),
     .choices = (const char *const[]){"text", "json", "har", NULL},
     .preset = "text",
     .help = "For people, one JSON object a line, or one HAR document with a page for each case"},
    {0},
};

struct viewer {
    const struct show_args *args;
    bool has_shown;
    struct har_export har;
};

static void show_case(void *user, const struct agent_case *c)
{
    struct viewer *viewer = user;
    progress_clear();
    if (viewer->args->browse.format == FORMAT_JSON) {
        AUTO_BUFFER struct buffer json = {0};
        case_write_json(&json, c, S(""));
        print_json_line(stdout, buffer_slice(&json));
        return;
    }
    if (viewer->args->browse.format == FORMAT_HAR) {
        har_print_case(&viewer->har, stdout, c);
        return;
    }
    if (viewer->has_shown)
        fputs("\n\n", stdout);
    viewer->has_shown = true;
    print_case(stdout, c, viewer->args->full);
}

static void end_document(void *user)
{
    struct viewer *viewer = user;
    if (viewer->args->browse.format == FORMAT_HAR)
        har_print_end(&viewer->har, stdout);
}

static enum exit_status run_show(const struct invocation *call)
{
    struct show_args *args = call->args;
    word_list paths = call->operands;
    for (size_t i = 1; i < paths.count; i++)
        *list_push(call->arena, &args->ids) = paths.items[i];
    paths.count = min_size(paths.count, 1);
    return browse(call->arena, &(struct browser){.args = &args->browse,
                                                 .paths = paths,
                                                 .ids = args->ids,
                                                 .on_case = show_case,
                                                 .on_end = end_document,
                                                 .user = &(struct viewer){args}});
}

const struct command show_command = {
    .name = "show",
    .summary = "Read a case as a conversation, with its calls and differences",
    .usage = "FILE [ID]... [OPTION]...",
    .description = "Prints what the customer said, each call that the agent made, and its reply. Actions are "
                   "shown with their bodies. A case of a run ends with its verdict and each difference from "
                   "production. The start of an id is enough; with no id, every case that passes the filters "
                   "is shown. FILE may be a folder, or - for standard input.",
    .examples = "understudy show today.jsonl.zst 3fa9\n"
                "understudy show run.jsonl.zst --outcome changed\n"
                "understudy show today.jsonl.zst --format har > today.har\n"
                "understudy show today.jsonl.zst --case 3fa9 --format json | jq '.turns[0].calls'",
    .groups = (const struct option_group[]){{show_options, 0},
                                            {filter_options, offsetof(struct show_args, browse.filter)},

                                            {0}},
    .args_size = sizeof(struct show_args),
    .takes_operands = true,
    .run = run_show,
};
