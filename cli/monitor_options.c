#include "cli/monitor.h"

const struct option_def monitor_options[] = {
    {.name = "metrics",
     .value = "ADDR",
     .type = OPTION_TEXT,
     .field = offsetof(struct monitor_args, metrics),
     .help = "Serve Prometheus /metrics and /healthz on HOST:PORT, or on a PORT of loopback"},
    {.name = "log-format",
     .value = "FORMAT",
     .type = OPTION_CHOICE,
     .choices = (const char *const[]){"text", "json", NULL},
     .field = offsetof(struct monitor_args, log_format),
     .preset = "text",
     .help = "How standard error is written. With json, each line is one object"},
    {0},
};

const struct option_def notify_options[] = {
    {.name = "notify",
     .value = "URL",
     .type = OPTION_TEXT,
     .field = offsetof(struct monitor_args, notify),
     .help = "Post each changed case or violation to this webhook (default: $UNDERSTUDY_NOTIFY)"},
    {0},
};
