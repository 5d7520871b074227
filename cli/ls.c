#include "cli/browse.h"
#include "cli/case_text.h"
#include "cli/commands.h"
#include "cli/person.h"
#include "cli/progress.h"
#include "cli/verdict_text.h"
#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/base/utf8.h"
#include "core/case/spoken.h"

/* Rows are printed a page at a time: enough to size the columns by, in bounded memory. */
enum { PAGE_ROWS = 500, SUMMARY_BYTES = 400, PIPED_SUMMARY_COLUMNS = 120, MIN_SUMMARY_COLUMNS = 20 };

struct ls_args {
    struct browse_args browse;
    struct key_args key;
    word_list about;
};

struct row {
    struct slice id, summary;
    struct label started;
    struct case_size size;
    const char *outcome; /* NULL outside a run */
    enum style style;
};

struct table {
    struct arena page;
    LIST(struct row) rows;
    size_t id_columns;
    bool with_outcomes, has_heading;
};

/* The start of the first thing that the customer said, on one line. */
static void add_opening(struct buffer *out, const struct agent_case *c)
{
    AUTO_ARENA struct arena scratch = {0};
    EACH (turn, c->turns) {
        if (!turn->request)
            continue;
        struct slice words = utf8_head(spoken_words(&scratch, turn->request), SUMMARY_BYTES);
        if (words.len == 0)
            words =
                arena_printf(&scratch, "%.*s %.*s", FMT(turn->request->method), FMT(turn->request->target));
        for (size_t i = 0; i < words.len; i++)
            if (!is_space(words.ptr[i]))
                buffer_add_byte(out, words.ptr[i]);
            else if (i > 0 && !is_space(words.ptr[i - 1]))
                buffer_add_byte(out, ' ');
        return;
    }
}

static struct slice summarise(struct arena *arena, const struct agent_case *c)
{
    AUTO_BUFFER struct buffer text = {0};
    if (c->verdict && !c->verdict->passed)
        verdict_gist(&text, c->verdict);
    if (text.len == 0) {
        EACH (doubt, c->doubts)
            buffer_printf(&text, "[%.*s] ", FMT(*doubt));
        add_opening(&text, c);
    }
    return arena_copy(arena, utf8_head(buffer_slice(&text), SUMMARY_BYTES));
}

static void print_row(const struct table *table, const struct row *row, size_t summary_columns)
{
    print_text(stdout, STYLE_ACCENT, row->id);
    printf("%*s  %-19s  %5zu  %5zu  %7zu  ", (int)(table->id_columns - visible_width(row->id)), "",
           row->started.text, row->size.turns, row->size.calls, row->size.actions);
    if (table->with_outcomes)
        print_styled(stdout, row->style, "%-14s", row->outcome ? row->outcome : "-");
    print_clipped(stdout, STYLE_PLAIN, row->summary, summary_columns);
    putchar('\n');
}

static void print_page(void *user)
{
    struct table *table = user;
    if (table->rows.count == 0)
        return;
    progress_clear();
    EACH (row, table->rows) {
        table->id_columns = max_size(table->id_columns, visible_width(row->id));
        table->with_outcomes |= row->outcome != NULL;
    }
    AUTO_BUFFER struct buffer heading = {0};
    buffer_printf(&heading, "%-*s  %-19s  TURNS  CALLS  ACTIONS  %s", (int)table->id_columns, "ID",
                  "STARTED (UTC)", table->with_outcomes ? "OUTCOME       " : "");
    if (!table->has_heading) {
        print_styled(stdout, STYLE_BOLD, "%.*sSUMMARY", FMT(buffer_slice(&heading)));
        putchar('\n');
    }
    table->has_heading = true;
    /* Where too little of a summary would fit, it is better wrapped than cut. */
    size_t width = terminal_width(stdout);
    size_t summary_columns = width >= heading.len + MIN_SUMMARY_COLUMNS ? width - heading.len
                             : width                                    ? width
                                                                        : PIPED_SUMMARY_COLUMNS;
    EACH (row, table->rows)
        print_row(table, row, summary_columns);
    arena_free(&table->page);
    memset(&table->rows, 0, sizeof(table->rows));
}

static void add_row(void *user, const struct agent_case *c)
{
    struct table *table = user;
    struct row row = {arena_copy(&table->page, c->id), summarise(&table->page, c),
                      time_text(case_started_ns(c)), case_size(c)};
    if (c->verdict) {
        row.outcome = outcome_names[c->verdict->outcome];
        row.style = verdict_style(c->verdict);
    }
    *list_push(&table->page, &table->rows) = row;
    if (table->rows.count == PAGE_ROWS)
        print_page(table);
}

static void print_json_row(void *user UNUSED, const struct agent_case *c)
{
    AUTO_BUFFER struct buffer json = {0}, text = {0};
    buffer_add(&json, S("{\"id\":"));
    json_write_string(&json, c->id);
    json_write_key(&json, "started");
    time_format(&text, case_started_ns(c));
    if (case_started_ns(c))
        json_write_string(&json, buffer_slice(&text));
    else
        buffer_add(&json, S("null"));
    struct case_size size = case_size(c);
    buffer_printf(&json, ",\"turns\":%zu,\"calls\":%zu,\"actions\":%zu,\"redacted\":%s,\"doubts\":[",
                  size.turns, size.calls, size.actions, c->redacted ? "true" : "false");
    EACH (doubt, c->doubts) {
        json_write_comma(&json);
        json_write_string(&json, *doubt);
    }
    buffer_add(&json, S("],\"opening\":"));
    text.len = 0;
    add_opening(&text, c);
    json_write_string(&json, buffer_slice(&text));
    if (c->verdict) {
        buffer_printf(&json, ",\"repeat\":%u,\"outcome\":\"%s\",\"passed\":%s,\"finding\":", c->repeat,
                      outcome_names[c->verdict->outcome], c->verdict->passed ? "true" : "false");
        text.len = 0;
        verdict_gist(&text, c->verdict);
        json_write_string(&json, buffer_slice(&text));
    }
    buffer_add_byte(&json, '}');
    progress_clear();
    print_json_line(stdout, buffer_slice(&json));
}

static struct finder *open_finder(const struct invocation *call, struct error *err)
{
    const struct ls_args *args = call->args;
    struct loaded_key key;
    if (!key_load(call->arena, &args->key, &key, err))
        return NULL;
    struct finder *finder = person_finder(args->about, call->operands, &key.key, err);
    key_wipe(&key.key);
    return finder;
}

static enum exit_status run_ls(const struct invocation *call)
{
    const struct ls_args *args = call->args;
    struct error err;
    struct table table = {.id_columns = S("ID").len};
    struct browser browser = {.args = &args->browse,
                              .paths = call->operands,
                              .on_case = args->browse.format == FORMAT_JSON ? print_json_row : add_row,
                              .on_end = print_page,
                              .user = &table,
                              .about = args->about.count ? open_finder(call, &err) : NULL};
    if (args->about.count && !browser.about)
        return report_error(&err);
    enum exit_status status = browse(call->arena, &browser);
    finder_free(browser.about);
    return status;
}

static const struct option_def about_options[] = {
    {.name = "about",
     .value = "VALUE",
     .type = OPTION_TEXTS,
     .field = offsetof(struct ls_args, about),
     .help =
         "Only cases about this raw email address, phone number or name; - reads one a line from standard "
         "input. Needs the key"},
    {0},
};

const struct command ls_command = {
    .name = "ls",
    .summary = "List the cases of fixtures and runs",
    .usage = "FILE... [OPTION]...",
    .description =
        "Prints a line for each case: when it began, its size, and the customer's first words or, "
        "for a case that did not pass, why not. A case must pass every filter given. FILE may be a "
        "folder, or - for standard input.",
    .examples = "understudy ls today.jsonl.zst\n"
                "understudy ls fixtures/ --text ORD-4471 --since 2d\n"
                "understudy ls today.jsonl.zst --tool 'POST /refunds' --status 5xx\n"
                "understudy ls run.jsonl.zst --outcome failed --format json | jq -r .id",
    .groups = (const struct option_group[]){{filter_options, offsetof(struct ls_args, browse.filter)},
                                            {about_options, 0},
                                            {key_options, offsetof(struct ls_args, key)},
                                            {format_options, 0},
                                            {0}},
    .args_size = sizeof(struct ls_args),
    .takes_operands = true,
    .run = run_ls,
};
