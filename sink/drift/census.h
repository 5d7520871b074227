/* Groups and counts what the checks of drift.c find. */
#pragma once

#include "core/base/map.h"
#include "sink/drift/drift.h"

enum left_out {
    LEFT_OUT_NOT_REAL,
    LEFT_OUT_TARGET,
    LEFT_OUT_BODY,
    LEFT_OUT_COSTLY,
    LEFT_OUT_FINDINGS,
    LEFT_OUT_HOSTS,
    LEFT_OUT_COUNT
};

enum coverage {
    COVERED_BY_NOTHING,
    COVERED_PERHAPS, /* by a contract for any host, which knows neither this host nor this path */
    COVERED,
};

struct census {
    struct arena arena;
    struct map findings, hosts;
    uint64_t cases, checked;
    bool any_covered;
    struct counter left_out[LEFT_OUT_COUNT];
};

void census_init(struct census *census);
void census_free(struct census *census);
/* Comes before the call's findings. */
void census_call(struct census *census, struct slice host, enum coverage coverage);
/* Copies what it keeps. A call counts once towards a finding. */
void census_finding(struct census *census, struct drift_finding finding);
struct drift_report census_report(struct census *census);
