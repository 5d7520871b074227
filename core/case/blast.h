/* A case's blast radius: how much it did, counting only what took effect. */
#pragma once

#include "core/base/buffer.h"
#include "core/case/money.h"

struct blast {
    size_t calls; /* every attempt, apart from telemetry */
    size_t actions, irreversible, records, messages;
    LIST(struct money) value; /* one for each currency, in order of appearance; "?" if past all bounds */
    uint64_t input_tokens, output_tokens;
    bool tokens_are_estimated;
    slice_list hosts; /* that those calls were for */
};

/* Of a recording or a run. Borrows from `c`. */
struct blast blast_of(struct arena *arena, const struct agent_case *c);
void blast_write_json(struct buffer *out, const struct blast *blast);
/* "3 calls to 2 hosts, 1 action (1 irreversible), 1 record, 40.00 GBP" */
struct slice blast_text(struct arena *arena, const struct blast *blast);
