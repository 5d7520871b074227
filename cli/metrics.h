/* The latest value of each of the process's metrics, in Prometheus's text format. Safe on any thread. */
#pragma once

#include "core/base/buffer.h"

enum metric_type { METRIC_COUNTER, METRIC_GAUGE };

struct metric {
    enum metric_type type;
    const char *name, *help;
    struct metric_label {
        const char *name, *value; /* or NULL */
    } labels[2];
};

/* Copies the description, the first time. What a name may not hold becomes "_". */
void metrics_set(struct metric metric, double value);
void metrics_add(struct metric metric, double more);
/* The process's own use of memory, descriptors and time, as it is now. */
void metrics_measure_process(void);
void metrics_write(struct buffer *out);
/* Once no other thread uses them. */
void metrics_clear(void);
