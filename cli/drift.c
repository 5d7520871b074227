#include "sink/drift/drift.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/inputs.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "cli/world_contracts.h"
#include "core/base/json.h"

enum drift_format { DRIFT_AS_TEXT, DRIFT_AS_JSON };

struct drift_args {
    struct config_args config;
    struct world_args world;
    int format;
};

static const struct option_def drift_options[] = {
    {.name = "openapi",
     .value = "[HOST=]FILE",
     .type = OPTION_TEXTS,
     .field = offsetof(struct drift_args, world.openapi),
     .help = "A contract, for one host or for any; adds to those of `hosts:` in the configuration"},
    {.name = "format",
     .value = "NAME",
     .type = OPTION_CHOICE,
     .field = offsetof(struct drift_args, format),
     .choices = (const char *const[]){"text", "json", NULL},
     .preset = "text",
     .help = "For people, or one JSON object"},
    {0},
};

static void print_finding(const struct drift_finding *f)
{
    AUTO_BUFFER struct buffer place = {0};
    if (f->kind == DRIFT_OPERATION)
        buffer_add(&place, S("the operation"));
    else
        buffer_printf(&place, "%s", f->kind == DRIFT_STATUS ? "status" : f->side);
    if (f->status)
        buffer_printf(&place, " %d", f->status);
    if (f->field.len)
        buffer_add(&place, S(": "));
    buffer_add(&place, f->field);
    print_styled(stdout, STYLE_WARNING, "  %-22s  ", drift_kind_names[f->kind]);
    print_text(stdout, STYLE_PLAIN, buffer_slice(&place));
    print_styled(stdout, STYLE_PLAIN, " %.*s", FMT(f->problem));
    print_styled(stdout, STYLE_DIM, "  (%s call%s, as in case %.*s)", count_text(f->calls).text,
                 plural(f->calls), FMT(f->example));
    putchar('\n');
}

static void print_for_people(const struct drift_report *report)
{
    EACH (f, report->findings) {
        if (f == report->findings.items || !slice_equal(f->host, f[-1].host) ||
            !slice_equal(f->operation, f[-1].operation)) {
            print_styled(stdout, STYLE_BOLD, "%.*s  %.*s", FMT(f->host), FMT(f->operation));
            putchar('\n');
        }
        print_finding(f);
    }
    size_t count = report->findings.count;
    if (count) {
        putchar('\n');
        print_styled(stdout, STYLE_BAD, "%s finding%s", count_text(count).text, plural(count));
    } else if (report->checked) {
        print_text(stdout, STYLE_GOOD, S("no drift"));
    }
    if (report->checked)
        printf(" in %s checked call%s of %s case%s\n", count_text(report->checked).text,
               plural(report->checked), count_text(report->cases).text, plural(report->cases));
    EACH (host, report->hosts) {
        if (host->without_contract == 0)
            continue;
        print_styled(stdout, STYLE_WARNING, "no contract for %.*s", FMT(host->name));
        printf(": %s call%s not checked\n", count_text(host->without_contract).text,
               plural(host->without_contract));
    }
    print_counters(stdout, report->left_out);
}

static void write_finding(struct buffer *out, const struct drift_finding *f)
{
    json_write_comma(out);
    buffer_add_byte(out, '{');
    json_write_member(out, "kind", slice_of(drift_kind_names[f->kind]));
    json_write_member(out, "host", f->host);
    json_write_member(out, "operation", f->operation);
    json_write_member(out, "in", slice_of(f->side));
    if (f->status)
        json_write_count(out, "status", (uint64_t)f->status);
    json_write_member(out, "field", f->field);
    json_write_member(out, "problem", f->problem);
    json_write_count(out, "calls", f->calls);
    json_write_member(out, "example", f->example);
    buffer_add_byte(out, '}');
}

static void print_json(const struct drift_report *report)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_byte(&out, '{');
    json_write_count(&out, "cases", report->cases);
    json_write_count(&out, "checked", report->checked);
    buffer_add(&out, S(",\"findings\":["));
    EACH (finding, report->findings)
        write_finding(&out, finding);
    buffer_add(&out, S("],\"hosts\":["));
    EACH (host, report->hosts) {
        json_write_comma(&out);
        buffer_add_byte(&out, '{');
        json_write_member(&out, "host", host->name);
        json_write_count(&out, "checked", host->checked);
        json_write_count(&out, "without_contract", host->without_contract);
        buffer_add_byte(&out, '}');
    }
    buffer_add(&out, S("],\"left_out\":{"));
    for (size_t i = 0; i < report->left_out.count; i++)
        json_write_count(&out, report->left_out.items[i].name, report->left_out.items[i].value);
    buffer_add(&out, S("}}"));
    print_json_line(stdout, buffer_slice(&out));
}

static bool lost_anything(struct counters counters)
{
    for (size_t i = 0; i < counters.count; i++)
        if (counters.items[i].fix && counters.items[i].value)
            return true;
    return false;
}

static enum exit_status judge(const struct drift_report *report, const struct inputs *inputs)
{
    struct error err;
    if (!inputs_intact(inputs, &err))
        return report_error(&err);
    if (report->checked == 0) {
        error_set(&err, "nothing was checked: no call with a real answer has a contract");
        error_hint(&err,
                   "give --openapi [HOST=]FILE, or `hosts: {HOST: {openapi: FILE}}` in understudy.yaml");
        return report_error(&err);
    }
    return report->findings.count || lost_anything(report->left_out) ? EXIT_NOT_PASSED : EXIT_FINE;
}

static enum exit_status run_drift(const struct invocation *call)
{
    struct drift_args *args = call->args;
    struct error err;
    AUTO_INPUTS struct inputs inputs = {0};
    if (!inputs_open(&inputs, call->arena, call->operands, (word_list){0}, &err))
        return report_error(&err);
    struct world world = call->world; /* only its contracts: drift needs no tenant's key or data file */
    args->world.serves_any_host = true;
    if (!world_load_contracts(call->arena, &world, &args->world, &err)) {
        world_free_contracts(&world);
        return report_error(&err);
    }
    struct drift *drift = drift_new(&world);
    struct progress progress = progress_start("checking", "cases", inputs_case_count(&inputs));
    uint64_t done = 0;
    for (struct agent_case *c; (c = inputs_next(&inputs));) {
        drift_add_case(drift, c);
        case_free(c);
        progress_update(&progress, ++done);
    }
    progress_clear();
    struct drift_report report = drift_report(drift);
    (args->format == DRIFT_AS_JSON ? print_json : print_for_people)(&report);
    enum exit_status status = judge(&report, &inputs);
    drift_free(drift);
    world_free_contracts(&world);
    return status;
}

const struct command drift_command = {
    .name = "drift",
    .summary = "Find where real traffic has left its contracts",
    .usage = "FILE... [--openapi [HOST=]FILE]... [--format NAME]",
    .description =
        "Holds the calls of fixtures and runs against their hosts' OpenAPI contracts, and MCP calls against "
        "the "
        "schemas that their server listed. Lists undocumented operations, statuses and fields, and fields "
        "that are "
        "missing or of the wrong type, without quoting any value. Only real answers count: production's, a "
        "recording's, a test tenant's or a live model's.\n\n"
        "Exits with 1 on drift, and with 2 if no call could be checked.",
    .examples = "understudy drift today.jsonl.zst --openapi api.shop.test=shop.yaml\n"
                "understudy drift fixtures/ --format json | jq .findings",
    .groups = (const struct option_group[]){{drift_options, 0},
                                            {config_options, offsetof(struct drift_args, config)},
                                            {0}},
    .args_size = sizeof(struct drift_args),
    .takes_operands = true,
    .run = run_drift,
};
