/* Cases as HAR 1.2, printed one at a time: a page for each case, and an entry for each turn and call. */
#pragma once

#include "core/base/buffer.h"
#include "core/case/case.h"

#include <stdio.h>

/* A zeroed one has printed nothing. */
struct har_export {
    struct buffer pages; /* printed last, since entries are not kept */
    uint64_t page_count, entry_count;
    int64_t clock_ns; /* stands in for the times that a case lacks */
};

void har_print_case(struct har_export *har, FILE *to, const struct agent_case *c);
/* Completes the document, and frees what `har` holds. */
void har_print_end(struct har_export *har, FILE *to);
