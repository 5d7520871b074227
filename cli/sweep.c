#include "cli/sweep.h"

#include "cli/terminal.h"
#include "core/base/map.h"

#include <inttypes.h>

/* NULL if enough lower seeds have failed. */
static struct failing_seed *row_of(struct sweep *s, uint64_t seed)
{
    size_t at = 0;
    while (at < s->named && s->lowest[at].seed < seed)
        at++;
    if (at < s->named && s->lowest[at].seed == seed)
        return &s->lowest[at];
    s->has_more = s->named == SWEEP_NAMED_SEEDS;
    if (at == SWEEP_NAMED_SEEDS)
        return NULL;
    s->named += !s->has_more;
    memmove(s->lowest + at + 1, s->lowest + at, (s->named - at - 1) * sizeof(*s->lowest));
    s->lowest[at] = (struct failing_seed){seed};
    return &s->lowest[at];
}

void sweep_count(struct sweep *s, struct arena *arena, const struct agent_case *played)
{
    s->was_faulty = s->was_faulty || played->trial.faults.len;
    s->recoveries[played->verdict->recovery]++;
    EACH (turn, played->turns) {
        EACH (call, turn->calls) {
            int kind = name_index(fault_names, call->fault);
            if (kind >= 0)
                s->faults[kind]++;
        }
    }
    struct failing_seed *row = played->verdict->passed ? NULL : row_of(s, played->trial.seed);
    if (!row || row->last_id_hash == hash_bytes(played->id))
        return;
    row->last_id_hash = hash_bytes(played->id);
    if (row->cases < SWEEP_NAMED_CASES)
        row->ids[row->cases] = arena_copy(arena, played->id);
    row->cases++;
}

static void print_counts(FILE *to, const char *title, const uint64_t *counts, const char *const *names)
{
    const char *separator = "";
    fprintf(to, "%s: ", title);
    for (size_t i = 0; names[i]; i++) {
        if (counts[i]) {
            fprintf(to, "%s%s %s", separator, count_text(counts[i]).text, names[i]);
            separator = ", ";
        }
    }
    fputs(*separator ? "\n" : "none\n", to);
}

void sweep_print(FILE *to, const struct sweep *s, bool by_seed)
{
    for (const struct failing_seed *row = s->lowest; by_seed && row < s->lowest + s->named; row++) {
        print_styled(to, STYLE_BAD, "seed %" PRIu64 " failed %s case%s:", row->seed,
                     count_text(row->cases).text, plural(row->cases));
        for (size_t i = 0; i < row->cases && i < SWEEP_NAMED_CASES; i++)
            print_styled(to, STYLE_PLAIN, " %.*s", FMT(row->ids[i]));
        fputs(row->cases > SWEEP_NAMED_CASES ? " and more\n" : "\n", to);
    }
    if (by_seed && s->has_more)
        fputs("higher seeds failed too: `understudy ls RUN --outcome failed` has every case\n", to);
    if (!s->was_faulty)
        return;
    print_counts(to, "faults met", s->faults, fault_names);
    print_counts(to, "recovery", s->recoveries, recovery_names);
}
