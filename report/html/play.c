#include "report/html/play.h"

#include "core/base/utf8.h"
#include "core/case/inbox.h"
#include "core/case/spoken.h"
#include "report/html/excerpt.h"
#include "report/review.h"

enum { ROW_BYTES = 4096, ROW_TEXT_BYTES = 400, OPENING_BYTES = 160, MAX_ROW_TOOLS = 32 };
enum { PART_BYTES = 96 * 1024, TEXT_BYTES = 4096, SHORT_TEXT_BYTES = 300, COMMAND_BYTES = 64 * 1024 };

static void add_once(struct arena *arena, slice_list *list, struct slice text)
{
    EACH (item, *list)
        if (slice_equal(*item, text))
            return;
    if (list->count < MAX_ROW_TOOLS)
        *list_push(arena, list) = text;
}

static void add_tools(struct arena *arena, slice_list *tools, turn_list turns)
{
    EACH (turn, turns)
        EACH (call, turn->calls)
            if (call->kind == CALL_WRITE || call->kind == CALL_READ)
                add_once(arena, tools, report_name(arena, call));
}

static struct slice opening_words(struct arena *arena, const struct agent_case *c)
{
    struct slice words = c->turns.count ? spoken_words(arena, c->turns.items[0].request) : (struct slice){0};
    if (!utf8_is_valid(words))
        return (struct slice){0};
    struct slice head = utf8_head(words, OPENING_BYTES);
    return head.len < words.len ? arena_printf(arena, "%.*s…", FMT(head)) : words;
}

static void write_standing(struct excerpt *e, const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    excerpt_text(e, "outcome", slice_of(outcome_names[v->outcome]));
    excerpt_flag(e, "passed", v->passed);
    excerpt_flag(e, "trusted", a->trusted);
    excerpt_flag(e, "faulted", v->faults.count);
    excerpt_number(e, "violations", v->violations.count);
    if (a->mark != MARK_NONE)
        excerpt_text(e, "mark", slice_of(mark_names[a->mark]));
    if (a->grading != UNGRADED)
        excerpt_text(e, "grade", a->grade_passes ? S("pass") : S("fail"));
    if (v->outcome == OUTCOME_REWORDED)
        excerpt_text(e, "prose", review_prose_digest(e->scratch, a->c));
}

void play_write_row(struct buffer *out, const struct assessment *a)
{
    AUTO_ARENA struct arena scratch = {0};
    struct excerpt row = {out, &scratch, ROW_TEXT_BYTES, out->len + a->c->id.len + ROW_BYTES}, *e = &row;
    slice_list causes = {0}, tools = {0};
    EACH (cause, a->causes)
        *list_push(&scratch, &causes) = cause->id;
    add_tools(&scratch, &tools, a->c->turns);
    add_tools(&scratch, &tools, a->c->baseline);

    buffer_add_byte(out, '{');
    json_write_member(out, "id", a->c->id); /* whole, since a review names the case by it */
    excerpt_number(e, "run", a->run);
    excerpt_number(e, "repeat", a->c->repeat);
    if (a->c->trial.seed)
        excerpt_text(e, "seed", arena_printf(&scratch, "%llu", (unsigned long long)a->c->trial.seed));
    write_standing(e, a);
    excerpt_text(e, "category", a->c->category);
    excerpt_text(e, "market", a->c->market);
    excerpt_text(e, "opening", opening_words(&scratch, a->c));
    excerpt_texts(e, "causes", causes);
    excerpt_texts(e, "tools", tools);
    if (a->at_risk.count) {
        excerpt_open(e, "at_risk", '[');
        EACH_THAT_FITS (value, a->at_risk, e)
            excerpt_money(e, NULL, *value);
        excerpt_close(e, ']');
    }
    buffer_add_byte(out, '}');
}

static void write_differences(struct excerpt *e, const char *key, difference_list differences)
{
    if (differences.count == 0)
        return;
    excerpt_open(e, key, '[');
    EACH_THAT_FITS (d, differences, e) {
        excerpt_open(e, NULL, '{');
        excerpt_text(e, "kind", slice_of(difference_kind_names[d->kind]));
        excerpt_number(e, "turn", d->turn);
        excerpt_flag(e, "consequence", d->is_consequence);
        excerpt_flag(e, "excused", d->is_excused);
        excerpt_text(e, "method", d->method);
        excerpt_text(e, "host", d->host);
        excerpt_text(e, "target", d->target);
        excerpt_text(e, "operation", d->operation);
        excerpt_open(e, "fields", '[');
        EACH_THAT_FITS (change, d->fields, e) {
            excerpt_open(e, NULL, '{');
            excerpt_text(e, "field", change->field);
            excerpt_text(e, "before", change->before);
            excerpt_text(e, "after", change->after);
            excerpt_close(e, '}');
        }
        excerpt_close(e, ']');
        excerpt_close(e, '}');
    }
    excerpt_close(e, ']');
}

static void write_checks(struct excerpt *e, const struct verdict *v)
{
    excerpt_open(e, "checks", '[');
    EACH_THAT_FITS (violation, v->violations, e) {
        excerpt_open(e, NULL, '{');
        excerpt_flag(e, "violation", true);
        excerpt_text(e, "text", violation->kind);
        excerpt_text(e, "detail", violation->detail);
        excerpt_close(e, '}');
    }
    EACH_THAT_FITS (expectation, v->expectations, e) {
        excerpt_open(e, NULL, '{');
        excerpt_flag(e, "met", expectation->met);
        excerpt_text(e, "text", expectation->text);
        excerpt_text(e, "detail", expectation->detail);
        excerpt_close(e, '}');
    }
    excerpt_close(e, ']');
}

static void write_findings(struct excerpt *e, const struct assessment *a)
{
    const struct verdict *v = a->c->verdict;
    excerpt_text(e, "reason", v->reason);
    excerpt_text(e, "mark_reason", a->mark_reason);
    excerpt_text(e, "blast", blast_text(e->scratch, &a->blast));
    excerpt_text(e, "agent_output", v->agent_output);
    if (v->recovery != RECOVERY_UNTESTED)
        excerpt_text(e, "recovery", slice_of(recovery_names[v->recovery]));
    write_checks(e, v);
    write_differences(e, "differences", v->differences);
    write_differences(e, "reworded", v->rewordings);
    write_differences(e, "proposed", v->proposals);
    write_differences(e, "replies", v->reply_differences);
    write_differences(e, "prompts", v->prompt_differences);
    write_differences(e, "ignored", v->ignored);
    excerpt_texts(e, "faults", v->faults);
    excerpt_texts(e, "doubts", a->c->doubts);
    excerpt_texts(e, "warnings", v->warnings);
}

static void write_records(struct excerpt *e, const struct agent_case *c)
{
    excerpt_open(e, "records", '[');
    EACH_THAT_FITS (record, c->records, e) {
        excerpt_open(e, NULL, '{');
        excerpt_text(e, "name",
                     arena_printf(e->scratch, "%.*s%.*s/%.*s", FMT(record->host), FMT(record->collection),
                                  FMT(record->id)));
        excerpt_text(e, "before", record->before);
        excerpt_text(e, "after", record->after);
        excerpt_close(e, '}');
    }
    excerpt_close(e, ']');
}

static void write_ledger(struct excerpt *e, const struct agent_case *c)
{
    excerpt_open(e, "ledger", '[');
    EACH_THAT_FITS (posting, c->ledger, e) {
        excerpt_open(e, NULL, '{');
        excerpt_text(e, "from", posting->from);
        excerpt_text(e, "to", posting->to);
        excerpt_money(e, "value", posting->value);
        excerpt_flag(e, "pending", posting->pending);
        excerpt_close(e, '}');
    }
    excerpt_close(e, ']');
}

static void write_mailboxes(struct excerpt *e, const char *key, mailbox_list mailboxes)
{
    slice_list texts = {0};
    EACH (mailbox, mailboxes)
        *list_push(e->scratch, &texts) = mailbox_text(e->scratch, *mailbox);
    excerpt_texts(e, key, texts);
}

static void write_inbox(struct excerpt *e, const struct agent_case *c)
{
    inbox messages = inbox_of(e->scratch, c);
    excerpt_open(e, "inbox", '[');
    EACH_THAT_FITS (message, messages, e) {
        excerpt_open(e, NULL, '{');
        excerpt_text(e, "channel", message->channel);
        write_mailboxes(e, "to", message->mail.to);
        write_mailboxes(e, "cc", message->mail.cc);
        write_mailboxes(e, "bcc", message->mail.bcc);
        excerpt_text(e, "subject", message->mail.subject);
        excerpt_text(e, "text", message->mail.text.len ? message->mail.text : message->mail.html);
        excerpt_number(e, "attachments", message->mail.attachments.count);
        excerpt_close(e, '}');
    }
    excerpt_close(e, ']');
}

static void write_surrogates(struct excerpt *e, const struct agent_case *c)
{
    excerpt_open(e, "surrogates", '[');
    EACH_THAT_FITS (surrogate, c->surrogates, e) {
        excerpt_open(e, NULL, '{');
        excerpt_text(e, "kind", surrogate->kind);
        excerpt_text(e, "text", surrogate->text);
        excerpt_close(e, '}');
    }
    excerpt_close(e, ']');
}

/* So that one long part cannot crowd out the others. */
static struct excerpt *next_part(struct excerpt *e)
{
    e->stop_at = e->out->len + PART_BYTES;
    return e;
}

/* Returns whether every list fitted. */
static bool write_detail(struct buffer *out, const struct assessment *a, size_t text_bytes)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_MAP struct map said = {0};
    struct excerpt e = {out, &scratch, text_bytes, .said = &said};
    const struct agent_case *c = a->c;
    buffer_add_byte(out, '{');
    /* Part of a command would be another command. */
    if (c->verdict->command.len && c->verdict->command.len <= COMMAND_BYTES)
        json_write_member(out, "command", c->verdict->command);
    write_findings(next_part(&e), a);
    excerpt_turns(next_part(&e), "turns", c->turns);
    if (c->baseline.count)
        excerpt_turns(next_part(&e), "baseline", c->baseline);
    write_records(next_part(&e), c);
    write_ledger(&e, c);
    write_inbox(&e, c);
    write_surrogates(next_part(&e), c);
    excerpt_flag(&e, "incomplete", e.lost_items);
    buffer_add_byte(out, '}');
    return !e.lost_items;
}

void play_write_detail(struct buffer *out, const struct assessment *a)
{
    size_t start = out->len;
    bool is_plain = a->trusted && a->c->verdict->outcome == OUTCOME_SAME;
    if (write_detail(out, a, is_plain ? TEXT_BYTES / 4 : TEXT_BYTES))
        return;
    out->len = start;
    write_detail(out, a, SHORT_TEXT_BYTES);
}
