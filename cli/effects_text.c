#include "cli/effects_text.h"

#include "core/case/blast.h"
#include "core/case/document.h"
#include "core/case/money.h"

enum { MAX_ITEMS = 20, VALUE_COLUMNS = 160 };

struct listing {
    FILE *to;
    bool full;
    struct arena *arena;
};

static void print_heading(const struct listing *l, const char *heading)
{
    fputc('\n', l->to);
    print_text(l->to, STYLE_BOLD, slice_of(heading));
    fputc('\n', l->to);
}

static size_t shown_of(const struct listing *l, size_t count)
{
    return l->full ? count : min_size(count, MAX_ITEMS);
}

static void print_rest(const struct listing *l, size_t count)
{
    if (shown_of(l, count) == count)
        return;
    print_styled(l->to, STYLE_DIM, "  … (%zu more with --full)", count - shown_of(l, count));
    fputc('\n', l->to);
}

static void print_value(const struct listing *l, struct slice json)
{
    print_clipped(l->to, STYLE_PLAIN, json, l->full ? SIZE_MAX : VALUE_COLUMNS);
}

static bool print_change(void *user, const struct document_change *change)
{
    const struct listing *l = user;
    fputs("      ", l->to);
    print_text(l->to, STYLE_PLAIN, change->path);
    fputs(change->path.len ? ": " : "", l->to);
    print_value(l, change->before ? change->before->raw : S("(absent)"));
    fputs(" → ", l->to);
    print_value(l, change->after ? change->after->raw : S("(absent)"));
    fputc('\n', l->to);
    return true;
}

static void print_record(struct listing *l, const struct record_change *record)
{
    const char *fate = record->after.len == 0 ? "deleted" : record->before.len == 0 ? "created" : "changed";
    print_styled(l->to, STYLE_WARNING, "  %s  ", fate);
    print_styled(l->to, STYLE_PLAIN, "%.*s%.*s/%.*s", FMT(record->host), FMT(record->collection),
                 FMT(record->id));
    fputc('\n', l->to);
    const struct json *before = json_parse(l->arena, record->before, NULL);
    const struct json *after = json_parse(l->arena, record->after, NULL);
    if (json_is(before, JSON_NULL) || json_is(after, JSON_NULL)) {
        bool is_known = after && after->type != JSON_NULL;
        fputs(is_known ? "      (from an unknown state) " : "      (content not known)", l->to);
        print_value(l, is_known ? record->after : S(""));
        fputc('\n', l->to);
    } else if (before && after) {
        document_diff(l->arena, before, after, print_change, l);
    } else if (record->before.len || record->after.len) {
        fputs("      ", l->to);
        print_value(l, record->after.len ? record->after : record->before);
        fputc('\n', l->to);
    }
}

static void print_posting(const struct listing *l, const struct posting *posting)
{
    print_styled(l->to, STYLE_WARNING, "  %.*s  ", FMT(money_text(l->arena, posting->value)));
    print_styled(l->to, STYLE_PLAIN, "%.*s → %.*s%s", FMT(posting->from), FMT(posting->to),
                 posting->pending ? "  (pending)" : "");
    fputc('\n', l->to);
}

static void print_ledger(const struct listing *l, const struct agent_case *c)
{
    print_heading(l, "ledger");
    for (size_t i = 0; i < shown_of(l, c->ledger.count); i++)
        print_posting(l, &c->ledger.items[i]);
    print_rest(l, c->ledger.count);
    balance_list balances = ledger_balances(l->arena, c);
    /* A sink that runs alone, and so sees no turns, writes a long case in parts. */
    bool may_be_part = c->turns.count == 1 && !c->turns.items[0].request;
    print_heading(l, may_be_part ? "balances from these postings alone, without any other part of the case"
                                 : "balances");
    for (size_t i = 0; i < shown_of(l, balances.count); i++) {
        const struct balance *b = &balances.items[i];
        print_styled(l->to, STYLE_PLAIN, "  %.*s: %.*s", FMT(b->account),
                     FMT(money_text(l->arena, b->settled)));
        if (b->pending.amount.len)
            print_styled(l->to, STYLE_PLAIN, ", and %.*s pending", FMT(money_text(l->arena, b->pending)));
        fputc('\n', l->to);
    }
    print_rest(l, balances.count);
}

static void print_blast(const struct listing *l, const struct blast *blast)
{
    print_heading(l, "blast radius");
    print_styled(l->to, STYLE_PLAIN, "  %.*s", FMT(blast_text(l->arena, blast)));
    fputc('\n', l->to);
}

void print_effects(FILE *to, const struct agent_case *c, bool full)
{
    AUTO_ARENA struct arena scratch = {0};
    struct listing l = {to, full, &scratch};
    if (c->records.count)
        print_heading(&l, "records");
    for (size_t i = 0; i < shown_of(&l, c->records.count); i++)
        print_record(&l, &c->records.items[i]);
    print_rest(&l, c->records.count);
    if (c->ledger.count)
        print_ledger(&l, c);
    struct blast blast = blast_of(&scratch, c);
    if (blast.calls)
        print_blast(&l, &blast);
}
