/* A case that is still going on, taken down in redacted parts. The case itself is never altered. */
#pragma once

#include "redact/redact.h"
#include "sink/state/state.h"

/* A call that differs from an earlier one only in its times, and that the live case does not hold. */
struct repeated_call {
    size_t original; /* an index among the calls */
    size_t after;    /* how many of them came before it */
    int64_t started_ns, ended_ns;
};

/* Zeroed but for its first three members, it starts at the beginning of the case. */
struct journal {
    struct redactor *redactor;
    const struct world *world;
    const struct agent_case *live; /* has a verdict, and all its calls in one turn */

    struct agent_case *learned; /* holds only the surrogates of the parts so far */
    struct arena arena;
    size_t calls, postings, violations; /* how many of each have been taken */
    LIST(size_t) open_calls;            /* passed over, since their requests were still growing */
    LIST(size_t) pending_postings;
    LIST(uint64_t) record_hashes;

    struct buffer repeats; /* of struct repeated_call */
    size_t repeats_taken;  /* of those */
    uint64_t repeat_count; /* those too that have been let go */
};

void journal_add_repeat(struct journal *j, size_t original, const struct message *request);
/* How many calls wait for the next part. */
size_t journal_backlog(const struct journal *j);
/* Past a limit, repeats are let go once they are in a part. journal_whole() then has none of them. */
bool journal_has_all_calls(const struct journal *j);
/* What has happened since the last part, or NULL if nothing has. It borrows text from the live case. */
struct agent_case *journal_next_part(struct journal *j, bool is_last);
/* All that has happened, in the same way. */
struct agent_case *journal_whole(struct journal *j);
void journal_free(struct journal *j);
