#include "cli/commands.h"
#include "cli/config.h"
#include "cli/gating.h"
#include "cli/options.h"
#include "cli/report_output.h"
#include "cli/report_text.h"
#include "cli/signing.h"
#include "cli/terminal.h"
#include "core/base/clock.h"
#include "sink/faults/faults.h"
#include "sink/tools/tools.h"

/* In the order of `format_names`. */
static const struct {
    const struct report_format *format;
    const char *extensions;
} formats[] = {
    {&text_format, "txt text"},        {&json_format, "json"},
    {&html_format, "html htm"},        {&junit_format, "xml"},
    {&markdown_format, "md markdown"},
};

static const char *const format_names[] = {"text", "json", "html", "junit", "markdown", NULL};

struct report_args {
    struct config_args config;
    struct gating_args gating;
    int format;
    word_list baselines, reviews, keys;
    const char *since, *output;
    bool force, allow_raw;
};

static const struct option_def report_options[] = {
    {.name = "format",
     .value = "NAME",
     .type = OPTION_CHOICE,
     .field = offsetof(struct report_args, format),
     .choices = format_names,
     .help = "The form of the report (default: by the extension of -o, or else text)"},
    {.name = "baseline",
     .value = "RUN",
     .type = OPTION_TEXTS,
     .field = offsetof(struct report_args, baselines),
     .help = "Compare with another release's run of the same cases"},
    {.name = "review",
     .value = "FILE",
     .type = OPTION_TEXTS,
     .field = offsetof(struct report_args, reviews),
     .help = "Marks and grades, as the HTML page exports them. Later files win"},
    {.name = "since",
     .value = "TIME",
     .type = OPTION_TEXT,
     .field = offsetof(struct report_args, since),
     .help = "Count only cases played since then: a duration such as 7d, or a date, in UTC"},
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .type = OPTION_TEXT,
     .field = offsetof(struct report_args, output),
     .help = "Write the report to this file, and print only the decision"},
    {.name = "force",
     .type = OPTION_FLAG,
     .field = offsetof(struct report_args, force),
     .help = "Replace that file if it exists"},
    {.name = "allow-raw",
     .type = OPTION_FLAG,
     .field = offsetof(struct report_args, allow_raw),
     .help = "Let the text of an unredacted run into the report. Without it, only its verdicts count"},
    {0},
};

static const struct report_format *choose_format(const struct invocation *call)
{
    const struct report_args *args = call->args;
    if (option_was_typed(call, "format"))
        return formats[args->format].format;
    const char *dot = args->output ? strrchr(args->output, '.') : NULL;
    for (size_t i = 0; dot && i < COUNT_OF(formats); i++)
        if (slice_is_one_of(slice_of(dot + 1), formats[i].extensions))
            return formats[i].format;
    return &text_format;
}

static bool read_since(const char *typed, struct scoring_options *options, struct error *err)
{
    if (!typed)
        return true;
    struct slice text = slice_trim(slice_of(typed));
    int64_t ago_ns;
    /* A bare number is refused: 7 is as likely to mean days as seconds, and 2026 a year. */
    if (text.len && is_alpha(text.ptr[text.len - 1]) && duration_parse(text, &ago_ns)) {
        options->since_ns = ago_ns < options->now_ns ? options->now_ns - ago_ns : 1;
        return true;
    }
    if (text.len && time_scan(text, &options->since_ns) == text.len)
        return true;
    error_set(err, "--since takes a duration or a date");
    return fail_hint(err, "write it as 7d, 12h, 2026-03-01 or 2026-03-01T09:00+01:00");
}

static void take_configuration(const struct invocation *call, struct scoring_options *options)
{
    if (call->world.tools)
        EACH (tool, call->world.tools->list)
            *list_push(call->arena, &options->tool_names) = tool->name;
    for (size_t i = 0; fault_names[i]; i++)
        *list_push(call->arena, &options->fault_names) = slice_of(fault_names[i]);
    EACH (host, call->hosts)
        if (host->input_price > 0 || host->output_price > 0)
            *list_push(call->arena, &options->prices) =
                (struct token_price){slice_of(host->name), host->input_price, host->output_price};
    if (call->weights)
        options->weights = *call->weights;
}

/* All that one report holds on to. */
struct reporting {
    const struct invocation *call;
    const struct report_format *format;
    void *format_state;
    struct report_runs runs;
    struct report_output output;
    struct scoring_options options;
    struct scoring *scoring;
    struct gating *gating;
    struct report report;
};

static void reporting_free(struct reporting *r)
{
    if (r->format_state && r->format->close)
        r->format->close(r->format_state);
    report_output_close(&r->output);
    gating_end(&r->gating);
    scoring_free(r->scoring);
    review_free(r->options.review);
}

static void see_play(void *user, const struct assessment *a)
{
    struct reporting *r = user;
    gating_on_play(r->gating, a);
    if (r->format->on_play)
        r->format->on_play(r->format_state, a);
}

/* Whatever can be refused is refused before the runs are read. */
static bool prepare(struct reporting *r, struct error *err)
{
    const struct report_args *args = r->call->args;
    struct arena *arena = r->call->arena;
    r->options.now_ns = clock_wall_ns();
    take_configuration(r->call, &r->options);
    r->runs.allows_raw = args->allow_raw;
    if (!(r->gating = gating_begin(r->call, &args->gating, err)))
        return false;
    r->runs.needs_whole_cases = args->reviews.count || gating_needs_calls(r->gating);
    if (!read_since(args->since, &r->options, err) ||
        !trusted_keys_load(arena, args->keys, &r->runs.trusted_keys, err) ||
        !report_runs_list(&r->runs, arena, args->baselines, r->call->operands, err))
        return false;
    if (args->reviews.count &&
        !(r->options.review = review_load(arena, args->reviews.items, args->reviews.count, err)))
        return false;
    if (!report_output_open(&r->output, args->output, args->force, &r->runs, args->reviews, err) ||
        (r->format->open && !(r->format_state = r->format->open(err))))
        return false;
    r->options.on_play = see_play;
    r->options.user = r;
    r->scoring = scoring_new(&r->options);
    return true;
}

static bool conclude(struct reporting *r, struct error *err)
{
    r->report.card = scoring_finish(r->scoring);
    r->report.warnings = r->runs.warnings;
    if (!gating_judge(r->gating, r->report.card, &r->report.gate, err))
        return false;
    r->report.is_damaged = r->runs.is_damaged;
    /* Under a gate, an empty window is a miss, and so shrinks the grant. */
    if (r->report.card->overall.plays == 0 && !r->report.gate) {
        error_set(err, "no case is known to have been played since %s", time_words(r->options.since_ns).text);
        return fail_hint(err, "widen --since, or name newer runs");
    }
    r->report.decision = decide(r->call->arena, r->report.card, r->report.gate);
    return true;
}

static bool deliver(struct reporting *r, struct error *err)
{
    if (!r->format->write(r->format_state, r->output.stream, &r->report, err) ||
        !report_output_commit(&r->output, err))
        return false;
    if (r->output.is_file) {
        print_decision(stdout, &r->report);
        print_styled(stdout, STYLE_DIM, "The report is in %s", r->output.file.path);
        putchar('\n');
    } else if (r->format != &text_format) {
        EACH (warning, r->report.warnings) {
            print_styled(stderr, STYLE_WARNING, "understudy: %.*s", FMT(*warning));
            fputc('\n', stderr);
        }
    }
    return true;
}

static enum exit_status run_report(const struct invocation *call)
{
    struct error err;
    AUTO(reporting_free) struct reporting r = {call, choose_format(call), .output.file.fd = -1};
    if (!prepare(&r, &err) || !report_runs_read(&r.runs, call->arena, r.scoring, &err) ||
        !conclude(&r, &err) || !deliver(&r, &err))
        return report_error(&err);
    if (r.report.gate && !r.report.gate->passed)
        return EXIT_NOT_PASSED;
    if (!r.runs.is_damaged)
        return EXIT_FINE;
    error_set(&err, "a run is damaged or gone, so the report covers only the cases that could be read");
    error_hint(&err, "`understudy verify` lists each damaged place");
    return report_error(&err);
}

const struct command report_command = {
    .name = "report",
    .summary = "Score runs, and say whether the candidate is ready",
    .usage = "RUN... [--format NAME] [--gate STAGE] [--baseline RUN] [-o FILE]",
    .description =
        "Reads runs, which may be files, folders or - for standard input, and gives a decision, the measures "
        "with their bounds, the changes grouped by cause, and what the evidence cannot show.\n\n"
        "Exits with 0 even if cases failed, with 1 if a gate is missed, and with 2 on bad input. A damaged "
        "run "
        "is still reported on, but never exits with 0.",
    .examples = "understudy report run.jsonl.zst\n"
                "understudy report run.jsonl.zst --baseline last-release.jsonl.zst -o report.html\n"
                "understudy report runs/ --since 7d --gate shadow --format markdown",
    .groups = (const struct option_group[]){{report_options, 0},
                                            {gating_options, offsetof(struct report_args, gating)},
                                            {trusted_key_options, offsetof(struct report_args, keys)},
                                            {config_options, offsetof(struct report_args, config)},
                                            {0}},
    .args_size = sizeof(struct report_args),
    .takes_operands = true,
    .run = run_report,
};
