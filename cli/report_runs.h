/* The runs that a report reads: each file once, streaming. */
#pragma once

#include "cli/command.h"
#include "report/report.h"

struct named_run {
    const char *path; /* of one file, or "-" */
    bool is_baseline;
};

struct report_runs {
    LIST(struct named_run) files; /* baselines first */
    slice_list trusted_keys;
    bool allows_raw;
    bool needs_whole_cases; /* so an unredacted run is refused, and not cut down to its verdicts */

    /* What reading found. */
    slice_list warnings; /* sentences for the top of the report */
    bool is_damaged;
};

/* Expands folders, and drops a file that is named again. Fails at once on one that cannot be read. */
MUST_CHECK bool report_runs_list(struct report_runs *runs, struct arena *arena, word_list baselines,
                                 word_list candidates, struct error *err);
/* Damage does not fail it. What it tells `scoring` of each file lives in `arena`. */
MUST_CHECK bool report_runs_read(struct report_runs *runs, struct arena *arena, struct scoring *scoring,
                                 struct error *err);
