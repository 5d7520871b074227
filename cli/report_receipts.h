/* A worker that dies between storing a play and acknowledging its case leaves the case to be played again. */
#pragma once

#include "core/case/case.h"

/* The workers' plays that a report has met. Starts zeroed. */
struct met_plays {
    struct met_play *slots;
    size_t count, capacity;
};

enum meeting { MET_FIRST, MET_AGAIN, MET_AGAIN_OTHERWISE /* one passed, and the other did not */ };

/* For a case with a receipt and a verdict. */
enum meeting meet_play(struct met_plays *met, const struct agent_case *played, bool is_baseline);
void met_plays_free(struct met_plays *met);
