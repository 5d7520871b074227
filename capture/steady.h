/*
 * Live traffic is stamped by the wall clock, which can be set. Capture runs on steady time instead: the wall
 * clock as it would read had nobody set it since the start. A case gets the wall's times back as it leaves.
 */
#pragma once

#include "core/base/clock.h"
#include "core/case/case.h"

/* How far stamps may be out of order. A smaller jump goes unnoticed. */
#define STEADY_SLACK_NS (250 * NS_PER_MS)

/* Starts zeroed. */
struct steady_clock {
    int64_t offset_ns; /* of stamps from steady time */
    int64_t latest_ns; /* what comes next is not much older than this */
    int64_t idle_ns;
    uint64_t jumps;
    int64_t last_jump_ns;
};

int64_t steady_now_ns(void);
int64_t steady_as_monotonic(int64_t steady_ns);

/* For a stamp that is not near the last one: time has passed, or the clock has jumped. */
void steady_reconsider(struct steady_clock *clock, int64_t stamp_ns, int64_t now_ns, int64_t wall_ns);

/* Takes stamps in the order in which they were made. */
static inline int64_t steady_time(struct steady_clock *clock, int64_t stamp_ns)
{
    if (llabs(stamp_ns - clock->offset_ns - clock->latest_ns) > STEADY_SLACK_NS)
        steady_reconsider(clock, stamp_ns, steady_now_ns(), clock_wall_ns());
    return clock->latest_ns = stamp_ns - clock->offset_ns;
}

/* Says that nothing is waiting, and that all up to `until_ns` is thought to have come. */
void steady_note_idle(struct steady_clock *clock, int64_t until_ns);
void steady_restore_times(const struct steady_clock *clock, struct agent_case *c);
