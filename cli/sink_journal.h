/* A case that is still going on, taken down in redacted parts. The case itself is never altered. */
#pragma once

#include "redact/redact.h"
#include "sink/state/state.h"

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
};

/* What has happened since the last part, or NULL if nothing has. It borrows text from the live case. */
struct agent_case *journal_next_part(struct journal *j, bool is_last);
/* All that has happened, in the same way. */
struct agent_case *journal_whole(struct journal *j);
void journal_free(struct journal *j);
