/* A comment for a pull request. */
#include "report/markdown_text.h"
#include "report/summary.h"

/* GitHub takes 65,536 characters. The rest is room for closing tags, and for a line that a workflow adds. */
enum { MAX_BYTES = 60000, MAX_ROWS = 20, MAX_WARNINGS = 5 };

struct comment {
    struct arena arena;
    struct buffer text;
    size_t line_start;
    bool is_cut;
};

static void add(struct comment *c, const char *markup)
{
    buffer_add(&c->text, slice_of(markup));
}

/* Takes the line back if it does not fit, and then every later one. */
static void end_line(struct comment *c)
{
    add(c, "\n");
    c->is_cut |= c->text.len > MAX_BYTES;
    if (c->is_cut)
        c->text.len = c->line_start;
    c->line_start = c->text.len;
}

static void add_line(struct comment *c, const char *markup, struct slice prose)
{
    if (prose.len == 0)
        return;
    add(c, markup);
    markdown_add_prose(&c->text, prose);
    end_line(c);
}

/* `title` is ours. */
static bool open_fold(struct comment *c, const char *title)
{
    buffer_printf(&c->text, "\n<details><summary>%s</summary>\n", title);
    end_line(c);
    return !c->is_cut;
}

static void close_fold(struct comment *c)
{
    add(c, "\n</details>\n");
    c->line_start = c->text.len;
}

static void add_facts(struct comment *c, fact_list facts)
{
    add(c, "| | |\n| --- | --- |");
    end_line(c);
    EACH (fact, facts) {
        add(c, "| ");
        markdown_add_prose(&c->text, fact->label);
        add(c, " | ");
        markdown_add_prose(&c->text, fact->text);
        add(c, " |");
        end_line(c);
    }
}

static void add_fact_section(struct comment *c, struct slice title, fact_list facts)
{
    if (facts.count == 0)
        return;
    add_line(c, "\n### ", title);
    end_line(c);
    add_facts(c, facts);
}

static void fold_facts(struct comment *c, const char *title, fact_list facts)
{
    if (facts.count == 0 || !open_fold(c, title))
        return;
    add_facts(c, facts);
    close_fold(c);
}

static void add_decision(struct comment *c, const struct report *report)
{
    add_line(c, "## ", report->decision.headline);
    for (size_t i = 0; i < min_size(report->warnings.count, MAX_WARNINGS); i++)
        add_line(c, "\n> **Warning:** ", report->warnings.items[i]);
    if (report->warnings.count > MAX_WARNINGS)
        add_line(c, "\n> ", arena_printf(&c->arena, "and %zu more", report->warnings.count - MAX_WARNINGS));
    end_line(c);
    EACH (reason, report->decision.reasons)
        add_line(c, "- ", *reason);
}

static void add_criteria(struct comment *c, const struct gate_result *gate, bool met)
{
    add(c, met ? "| stage | met | found |\n| --- | --- | --- |"
               : "| stage | missed | found | what would do |\n| --- | --- | --- | --- |");
    end_line(c);
    EACH (criterion, gate->criteria) {
        if (criterion->met != met)
            continue;
        const struct slice cells[] = {slice_of(stage_names[criterion->stage]), criterion->wanted,
                                      criterion->found, criterion->remedy};
        for (size_t i = 0; i < COUNT_OF(cells) - met; i++) {
            add(c, "| ");
            markdown_add_prose(&c->text, cells[i]);
            add(c, " ");
        }
        add(c, "|");
        end_line(c);
    }
}

static void add_gate(struct comment *c, const struct gate_result *gate)
{
    size_t met = 0;
    EACH (criterion, gate->criteria)
        met += criterion->met;
    add_line(c, "\n### ",
             arena_printf(&c->arena, "The %s gate is %s", stage_names[gate->stage],
                          gate->passed ? "passed" : "missed"));
    if (met < gate->criteria.count) {
        end_line(c);
        add_criteria(c, gate, false);
    }
    if (met &&
        open_fold(c, arena_printf(&c->arena, "%zu of %zu criteria met", met, gate->criteria.count).ptr)) {
        add_criteria(c, gate, true);
        close_fold(c);
    }
}

static void add_code_item(struct comment *c, struct slice code)
{
    if (code.len == 0)
        return;
    add(c, "    - ");
    markdown_add_code(&c->text, code);
    end_line(c);
}

static void add_changes(struct comment *c, const struct summary *s)
{
    if (s->changes.count == 0)
        return;
    add_line(c, "\n### ", s->changes_title);
    end_line(c);
    EACH (change, s->changes) {
        add(c, "1. ");
        markdown_add_code(&c->text, change->title);
        add(c, " in ");
        markdown_add_prose(&c->text, change->size);
        add(c, " (change ");
        markdown_add_code(&c->text, change->id);
        add(c, ")");
        end_line(c);
        add_code_item(c, change->example);
        add_line(c, "    - ", change->note);
        add_code_item(c, change->command);
    }
    add_line(c, "\n", s->changes_left_out);
}

static void fold_table(struct comment *c, const struct table *table)
{
    if (!open_fold(c, table->title))
        return;
    EACH (row, table->rows) {
        bool is_heading = row == table->rows.items;
        for (size_t i = 0; i < table->columns; i++) {
            add(c, "| ");
            (i == 0 && !is_heading ? markdown_add_code : markdown_add_prose)(&c->text, row->cells[i]);
            add(c, " ");
        }
        add(c, "|");
        for (size_t i = 0; is_heading && i < table->columns; i++)
            add(c, i == 0 ? "\n| --- |" : " ---: |");
        end_line(c);
    }
    add_line(c, "\n", table->left_out);
    close_fold(c);
}

/* In order of weight, since what does not fit is cut from the end. */
static bool write_markdown(void *state UNUSED, FILE *to, const struct report *report,
                           struct error *err UNUSED)
{
    struct comment c = {0};
    struct summary s = summarise(&c.arena, report->card, MAX_ROWS, true);
    add_decision(&c, report);
    if (report->gate)
        add_gate(&c, report->gate);
    add_fact_section(&c, s.scope, s.measures);
    add_changes(&c, &s);
    add_fact_section(&c, S("Against the baseline"), s.baseline);
    if (report->card->caveats.count && open_fold(&c, "What the evidence cannot show")) {
        EACH (caveat, report->card->caveats)
            add_line(&c, "- ", *caveat);
        close_fold(&c);
    }
    EACH (table, s.tables)
        fold_table(&c, table);
    fold_facts(&c, "Coverage", s.coverage);
    fold_facts(&c, "Evidence", s.runs);
    if (c.is_cut)
        add(&c, "\n**Cut short to fit a comment.** The HTML and JSON reports have the rest.\n");
    fwrite(c.text.ptr, 1, c.text.len, to);
    buffer_free(&c.text);
    arena_free(&c.arena);
    return true;
}

const struct report_format markdown_format = {.name = "markdown", .write = write_markdown};
