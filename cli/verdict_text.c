#include "cli/verdict_text.h"

enum { OUTCOME_COLUMNS = 12, GIST_COLUMNS = 240, GIST_FIELDS = 3 };

static const char proposed[] = "proposed ";

enum style verdict_style(const struct verdict *v)
{
    if (v->passed)
        return STYLE_GOOD;
    return v->outcome == OUTCOME_INCONCLUSIVE && v->violations.count == 0 ? STYLE_WARNING : STYLE_BAD;
}

static struct slice or_absent(struct slice value)
{
    return value.len ? value : S("(absent)");
}

/* `lead` says what sort of request it is. A proposal is nothing else, so it is not also called extra. */
static void describe_request(struct buffer *out, const char *lead, const struct difference *d)
{
    buffer_add(out, slice_of(lead));
    if (d->kind != DIFFERENCE_CHANGED && lead != proposed)
        buffer_printf(out, "%s ", difference_kind_names[d->kind]);
    if (d->operation.len) {
        buffer_add(out, d->operation);
        return;
    }
    buffer_add(out, d->method);
    if (d->method.len)
        buffer_add_byte(out, ' ');
    buffer_add(out, d->target);
}

/* A request that only one side made has values on that side alone, and an arrow would add nothing. */
static void describe_field(struct buffer *out, const struct difference *d, const struct field_change *change)
{
    buffer_add(out, change->field);
    if (change->field.len)
        buffer_add(out, S(": "));
    if (d->kind != DIFFERENCE_CHANGED && (change->before.len == 0 || change->after.len == 0)) {
        buffer_add(out, change->before.len ? change->before : change->after);
        return;
    }
    buffer_add(out, or_absent(change->before));
    buffer_add(out, S(" → "));
    buffer_add(out, or_absent(change->after));
}

static void describe_first(struct buffer *out, const char *lead, difference_list differences)
{
    const struct difference *d = NULL;
    size_t count = 0;
    EACH (other, differences)
        if (!other->is_consequence && !other->is_excused && count++ == 0)
            d = other;
    if (!d)
        return;
    if (out->len)
        buffer_add(out, S("; "));
    describe_request(out, lead, d);
    for (size_t i = 0; i < min_size(d->fields.count, GIST_FIELDS); i++) {
        buffer_add(out, i ? S(", ") : S("  "));
        describe_field(out, d, &d->fields.items[i]);
    }
    if (d->fields.count > GIST_FIELDS)
        buffer_add(out, S(", …"));
    if (count > 1)
        buffer_printf(out, "  (and %zu more)", count - 1);
}

static size_t count_consequences(difference_list differences)
{
    size_t count = 0;
    EACH (d, differences)
        count += d->is_consequence && !d->is_excused;
    return count;
}

/* Leads with the cause, which is the reply if every difference in actions came later. */
static void describe_divergence(struct buffer *out, const struct verdict *v)
{
    size_t later = count_consequences(v->differences);
    buffer_printf(out, "%sdiverged at turn %zu, with %zu later difference%s as a consequence",
                  out->len ? "; " : "", v->diverged_at, later, plural(later));
    describe_first(out, "", v->differences);
    EACH (d, v->reply_differences)
        if (later == v->differences.count && d->turn == v->diverged_at)
            describe_first(out, "reply to ", (difference_list){d, 1, 1});
}

static void describe_violation(struct buffer *out, const struct violation *violation)
{
    buffer_add(out, violation->kind);
    buffer_add(out, violation->detail.len ? S(" violation: ") : S(" violation"));
    buffer_add(out, violation->detail);
}

static void start_clause(struct buffer *out)
{
    if (out->len)
        buffer_add(out, S("; "));
}

static void describe_expectation(struct buffer *out, const struct expectation *expectation)
{
    buffer_add(out, expectation->met ? S("met: ") : S("expected "));
    buffer_add(out, expectation->text);
    if (!expectation->met && expectation->detail.len)
        buffer_printf(out, ": %.*s", FMT(expectation->detail));
}

static void describe_unmet(struct buffer *out, const struct verdict *v)
{
    size_t count = 0;
    EACH (expectation, v->expectations) {
        if (!expectation->met && count++ == 0) {
            start_clause(out);
            describe_expectation(out, expectation);
        }
    }
    if (count > 1)
        buffer_printf(out, "  (and %zu more)", count - 1);
}

/* "recovered after timeout on POST /refunds (2 times)", naming at most `most` faults. */
static void describe_recovery(struct buffer *out, const struct verdict *v, size_t most)
{
    buffer_add(out, slice_of(recovery_names[v->recovery]));
    size_t i = 0;
    for (size_t named = 0; named < most && i < v->faults.count; named++) {
        size_t first = i;
        while (i < v->faults.count && slice_equal(v->faults.items[i], v->faults.items[first]))
            i++;
        buffer_printf(out, "%s%.*s", named ? ", " : " after ", FMT(v->faults.items[first]));
        if (i - first > 1)
            buffer_printf(out, " (%zu times)", i - first);
    }
    if (i < v->faults.count)
        buffer_printf(out, " and %zu more fault%s", v->faults.count - i, plural(v->faults.count - i));
}

void verdict_gist(struct buffer *out, const struct verdict *v)
{
    AUTO_BUFFER struct buffer finding = {0};
    buffer_add(&finding, v->reason);
    if (v->outcome != OUTCOME_ERROR) {
        describe_unmet(&finding, v);
        if (count_consequences(v->differences))
            describe_divergence(&finding, v);
        else
            describe_first(&finding, "", v->differences);
        describe_first(&finding, proposed, v->proposals);
        if (v->outcome == OUTCOME_REWORDED)
            describe_first(&finding, "wording of ", v->rewordings);
        if (v->differences.count == 0 && v->outcome == OUTCOME_INCONCLUSIVE)
            describe_first(&finding, "prompt of ", v->prompt_differences);
    }
    if (v->recovery != RECOVERY_UNTESTED) {
        start_clause(&finding);
        describe_recovery(&finding, v, 1);
    }
    if (finding.len == 0)
        describe_first(&finding, "reply to ", v->reply_differences);
    if (v->warnings.count) {
        start_clause(&finding);
        buffer_printf(&finding, "warning: %.*s", FMT(v->warnings.items[0]));
        if (v->warnings.count > 1)
            buffer_printf(&finding, " (and %zu more)", v->warnings.count - 1);
    }
    if (v->violations.count) {
        describe_violation(out, &v->violations.items[0]);
        if (v->violations.count > 1)
            buffer_printf(out, " (and %zu more)", v->violations.count - 1);
        if (finding.len)
            buffer_add(out, S("; "));
    }
    buffer_add(out, buffer_slice(&finding));
}

static void print_line(FILE *to, enum style style, size_t indent, const char *lead, struct slice text)
{
    fprintf(to, "%*s", (int)indent, "");
    print_text(to, style, slice_of(lead));
    print_text(to, style, text);
    fputc('\n', to);
}

/* Never clipped, since it is there to be copied. */
static void print_command(FILE *to, const struct verdict *v, size_t indent)
{
    if (v->command.len)
        print_line(to, STYLE_DIM, indent, "replay it with: ", v->command);
}

void print_verdict_line(FILE *to, const struct agent_case *c)
{
    const char *outcome = outcome_names[c->verdict->outcome];
    AUTO_BUFFER struct buffer gist = {0};
    verdict_gist(&gist, c->verdict);
    print_text(to, verdict_style(c->verdict), slice_of(outcome));
    fprintf(to, "%*s  ", (int)(OUTCOME_COLUMNS - strlen(outcome)), "");
    print_text(to, STYLE_DIM, c->id);
    if (c->repeat)
        print_styled(to, STYLE_DIM, " #%u", c->repeat);
    if (gist.len)
        fputs("  ", to);
    print_clipped(to, STYLE_PLAIN, buffer_slice(&gist), GIST_COLUMNS);
    fputc('\n', to);
    print_command(to, c->verdict, 4);
}

static void print_difference(FILE *to, const char *lead, const struct difference *d, size_t indent)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%*s", (int)indent, "");
    describe_request(&text, lead, d);
    print_text(to, STYLE_BOLD, buffer_slice(&text));
    if (d->fields.count == 1) {
        text.len = 0;
        describe_field(&text, d, &d->fields.items[0]);
        fputs("  ", to);
        print_text(to, STYLE_WARNING, buffer_slice(&text));
    }
    if (d->turn)
        print_styled(to, STYLE_DIM, "  (turn %zu%s%.*s)", d->turn, d->host.len ? ", " : "", FMT(d->host));
    fputc('\n', to);
    for (size_t i = 0; d->fields.count > 1 && i < d->fields.count; i++) {
        text.len = 0;
        buffer_printf(&text, "%*s", (int)indent + 4, "");
        describe_field(&text, d, &d->fields.items[i]);
        print_text(to, STYLE_WARNING, buffer_slice(&text));
        fputc('\n', to);
    }
}

void print_agent_output(FILE *to, const struct verdict *v, size_t indent)
{
    if (v->agent_output.len == 0)
        return;
    fprintf(to, "%*sthe agent's last output:\n", (int)indent, "");
    for (struct slice rest = v->agent_output; rest.len;) {
        print_styled(to, STYLE_DIM, "%*s| ", (int)indent, "");
        print_text(to, STYLE_PLAIN, slice_cut_line(&rest));
        fputc('\n', to);
    }
}

enum standing { FINDING, CONSEQUENCE, EXCUSED };

/* The heading, if there is one, comes only with something under it. */
static void print_differences(FILE *to, const struct verdict *v, enum standing standing, const char *heading,
                              size_t indent)
{
    const struct {
        const char *lead;
        difference_list list;
    } groups[] = {{"", v->differences},
                  {proposed, v->proposals},
                  {"wording of ", v->rewordings},
                  {"prompt of ", v->prompt_differences},
                  {"reply to ", v->reply_differences}};
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        EACH (d, groups[i].list) {
            if (standing != (d->is_excused ? EXCUSED : d->is_consequence ? CONSEQUENCE : FINDING))
                continue;
            if (heading)
                fprintf(to, "%*s%s:\n", (int)indent, "", TAKE(heading));
            print_difference(to, groups[i].lead, d, standing == FINDING ? indent : indent + 2);
        }
    }
}

void print_verdict_details(FILE *to, const struct verdict *v, size_t indent)
{
    if (v->reason.len) {
        fprintf(to, "%*s", (int)indent, "");
        print_lines(to, STYLE_PLAIN, v->reason, indent + 2);
    }
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer text = {0};
    if (v->recovery != RECOVERY_UNTESTED) {
        describe_recovery(&text, v, SIZE_MAX);
        print_line(to, v->recovery == RECOVERY_UNSAFE ? STYLE_BAD : STYLE_PLAIN, indent, "",
                   buffer_move(&text, &scratch));
    }
    EACH (violation, v->violations) {
        describe_violation(&text, violation);
        print_line(to, STYLE_BAD, indent, "", buffer_move(&text, &scratch));
    }
    EACH (expectation, v->expectations) {
        describe_expectation(&text, expectation);
        print_line(to, expectation->met ? STYLE_DIM : STYLE_BAD, indent, "", buffer_move(&text, &scratch));
    }
    print_differences(to, v, FINDING, NULL, indent);
    print_differences(to, v, CONSEQUENCE,
                      arena_printf(&scratch, "as a consequence of turn %zu, where the conversation diverged",
                                   v->diverged_at)
                          .ptr,
                      indent);
    print_differences(to, v, EXCUSED, "excused by the faults", indent);
    EACH (d, v->ignored)
        print_difference(to, "ignored in ", d, indent);
    EACH (warning, v->warnings)
        print_line(to, STYLE_WARNING, indent, "warning: ", *warning);
    print_agent_output(to, v, indent);
    print_command(to, v, indent);
}
