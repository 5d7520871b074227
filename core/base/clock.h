/* Times are nanoseconds since the Unix epoch, and 0 when unknown. Engines are given times; they read no
 * clock. */
#pragma once

#include "core/base/buffer.h"

#include <time.h>

#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

int64_t clock_wall_ns(void);
int64_t clock_monotonic_ns(void);

static inline struct timespec timespec_of(int64_t time_ns)
{
    return (struct timespec){time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND};
}

/* RFC 3339 in UTC, to the microsecond. */
void time_format(struct buffer *out, int64_t time_ns);
/*
 * Reads the time that starts `text` and returns its length, or 0: a date, then optionally a time of day
 * after "T" or a space, with optional seconds, fraction and offset. No offset means UTC.
 */
size_t time_scan(struct slice text, int64_t *time_ns);
/* A number with its unit: "250ms", "1.5s", "5m", "2h", "7d". A bare number is seconds. */
MUST_CHECK bool duration_parse(struct slice text, int64_t *duration_ns);
