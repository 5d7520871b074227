/* Tells of losses while they happen, without flooding the log. Safe on any thread. */
#pragma once

#include "core/base/counter.h"

enum { LOSS_REPEAT_SECONDS = 60 };

/* Logs each loss that has grown: at once the first time, and then at most that often. The time is monotonic.
 */
void losses_log(const char *stage, struct counters counters, int64_t now_ns);
/* Once no other thread uses it. */
void losses_clear(void);
