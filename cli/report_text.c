#include "cli/report_text.h"

#include "cli/terminal.h"

enum {
    MAX_ROWS = 8,
    MAX_WARNINGS = 5,
    INDENT = 2,
    LABEL_COLUMNS = 16,
    NAME_COLUMNS = 36,
    MAX_TEXT_BYTES = 600
};

/* From column `at`, where the cursor is, to the line's end. Only a terminal has lines wrapped. */
static void print_wrapped(FILE *to, enum style style, struct slice text, size_t at)
{
    AUTO_BUFFER struct buffer visible = {0};
    add_visible_head(&visible, text, MAX_TEXT_BYTES);
    struct slice rest = buffer_slice(&visible);
    size_t width = terminal_width(to), room = width > at + 20 ? width - at : SIZE_MAX;
    for (struct slice line; (line = visible_head(rest, room)).len < rest.len;) {
        size_t space = slice_find_last_byte(slice_head(rest, line.len + 1), ' ');
        if (space == NOT_FOUND)
            break; /* a digest or an id is better left whole */
        print_text(to, style, slice_head(rest, space));
        fprintf(to, "\n%*s", (int)at, "");
        rest = slice_from(rest, space + 1);
    }
    print_text(to, style, rest);
    fputc('\n', to);
}

/* Prints nothing for an empty text. */
static void print_item(FILE *to, const char *lead, enum style style, struct slice text)
{
    if (text.len == 0)
        return;
    print_text(to, style, slice_of(lead));
    print_wrapped(to, style, text, strlen(lead));
}

static void print_heading(FILE *to, struct slice title)
{
    fputc('\n', to);
    print_wrapped(to, STYLE_BOLD, title, 0);
}

static void print_padded(FILE *to, enum style style, struct slice text, size_t columns)
{
    size_t taken = print_clipped(to, style, text, columns);
    fprintf(to, "%*s", (int)(columns - taken), "");
}

static void print_facts(FILE *to, struct slice title, fact_list facts)
{
    if (facts.count)
        print_heading(to, title);
    EACH (fact, facts) {
        fprintf(to, "%*s", INDENT, "");
        print_padded(to, STYLE_DIM, fact->label, LABEL_COLUMNS - 1);
        fputc(' ', to);
        print_wrapped(to, fact->is_worrying ? STYLE_WARNING : STYLE_PLAIN, fact->text,
                      INDENT + LABEL_COLUMNS);
    }
}

static void print_changes(FILE *to, const struct summary *s)
{
    if (s->changes.count)
        print_heading(to, s->changes_title);
    int number = 0;
    EACH (change, s->changes) {
        fprintf(to, "  %d. ", ++number);
        print_wrapped(to, change->is_worrying ? STYLE_BAD : STYLE_PLAIN, change->title, 5);
        print_styled(to, STYLE_PLAIN, "     %.*s", FMT(change->size));
        print_styled(to, STYLE_DIM, " (change %.*s)", FMT(change->id));
        fputc('\n', to);
        print_item(to, "     ", STYLE_PLAIN, change->example);
        print_item(to, "     ", STYLE_PLAIN, change->note);
        /* Neither wrapped nor cut, since it is there to be copied. */
        fputs("     ", to);
        print_text(to, STYLE_ACCENT, change->command);
        fputc('\n', to);
    }
    print_item(to, "  ", STYLE_DIM, s->changes_left_out);
}

static void print_table(FILE *to, const struct table *table)
{
    size_t widths[TABLE_COLUMNS] = {0};
    EACH (row, table->rows)
        for (size_t i = 0; i < table->columns; i++)
            widths[i] = min_size(max_size(widths[i], visible_width(row->cells[i])), NAME_COLUMNS);
    print_heading(to, slice_of(table->title));
    EACH (row, table->rows) {
        enum style style = row == table->rows.items ? STYLE_DIM : STYLE_PLAIN;
        fprintf(to, "%*s", INDENT, "");
        print_padded(to, style, row->cells[0], widths[0]);
        for (size_t i = 1; i < table->columns && row->cells[i].len; i++) {
            fprintf(to, "  %*s", (int)(widths[i] - min_size(visible_width(row->cells[i]), widths[i])), "");
            print_clipped(to, style, row->cells[i], widths[i]);
        }
        fputc('\n', to);
    }
    print_item(to, "  ", STYLE_DIM, table->left_out);
}

static void print_gate(FILE *to, struct arena *arena, const struct gate_result *gate)
{
    print_heading(to, arena_printf(arena, "The %s gate is %s", stage_names[gate->stage],
                                   gate->passed ? "passed" : "missed"));
    EACH (criterion, gate->criteria) {
        struct slice text = criterion->wanted;
        add_clause(arena, &text, ": ", criterion->found);
        print_styled(to, criterion->met ? STYLE_GOOD : STYLE_BAD, "  %-7s",
                     criterion->met ? "met" : "MISSED");
        print_styled(to, STYLE_DIM, "%-11s", stage_names[criterion->stage]);
        print_wrapped(to, STYLE_PLAIN, text, 20);
        if (!criterion->met)
            print_item(to, "                    ", STYLE_DIM, criterion->remedy);
    }
}

void print_decision(FILE *to, const struct report *report)
{
    static const enum style styles[] = {
        [DECISION_YES] = STYLE_GOOD, [DECISION_NO] = STYLE_BAD, [DECISION_UNSURE] = STYLE_WARNING};
    print_wrapped(to, styles[report->decision.answer], report->decision.headline, 0);
    for (size_t i = 0; i < min_size(report->warnings.count, MAX_WARNINGS); i++)
        print_item(to, "  ! ", STYLE_WARNING, report->warnings.items[i]);
    if (report->warnings.count > MAX_WARNINGS)
        fprintf(to, "  ! and %s more: `understudy verify` checks each run\n",
                count_text(report->warnings.count - MAX_WARNINGS).text);
    EACH (reason, report->decision.reasons)
        print_item(to, "  - ", STYLE_PLAIN, *reason);
}

static bool write_text(void *state UNUSED, FILE *to, const struct report *report, struct error *err UNUSED)
{
    AUTO_ARENA struct arena arena = {0};
    struct summary s = summarise(&arena, report->card, MAX_ROWS, false);
    print_decision(to, report);
    print_facts(to, s.scope, s.measures);
    print_changes(to, &s);
    print_facts(to, S("Against the baseline"), s.baseline);
    EACH (table, s.tables)
        print_table(to, table);
    print_facts(to, S("Coverage"), s.coverage);
    if (report->card->caveats.count)
        print_heading(to, S("What the evidence cannot show"));
    EACH (caveat, report->card->caveats)
        print_item(to, "  - ", STYLE_PLAIN, *caveat);
    if (report->gate)
        print_gate(to, &arena, report->gate);
    print_facts(to, S("Evidence"), s.runs);
    return true;
}

const struct report_format text_format = {.name = "text", .write = write_text};
