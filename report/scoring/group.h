/* The running measures of all cases, or of one category, market or tool. Private to the scorecard. */
#pragma once

#include "report/scoring/play.h"
#include "report/scoring/sums.h"

enum grouped_by { BY_NOTHING, BY_CATEGORY, BY_MARKET, BY_TOOL, GROUPED_BY_COUNT };

struct group {
    enum grouped_by by;
    uint16_t number;
    struct tool_evidence evidence; /* only a tool has more than `measures` */
    uint64_t last_play;            /* that was added, so that none is added twice */
    purse at_risk, blast_value;
    struct histogram turn_ms;
    uint64_t priced_calls, unpriced_calls;
    /* Of cases. */
    double trusted;
    uint64_t violated, duplicated, erred, incomplete, recovery_tested, unsafe, unsound;
};

void group_add_play(struct arena *arena, struct group *g, const struct play *p);
/* Once for each case, after the last play. */
void group_add_case(struct group *g, const struct roster_case *c, bool is_unsound);
void group_finish(struct arena *arena, struct group *g);
