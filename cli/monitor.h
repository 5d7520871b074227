/*
 * What an operator sees of a running command: /metrics, /healthz and the log. A process has one monitor,
 * which is opened for any command that has `monitor_options`. In other commands these calls do nothing.
 *
 * Each is safe on any thread, copies what it is given, and waits for no scraper. Publish a few times a
 * second, not for every item. Nothing that came from traffic may be passed in.
 */
#pragma once

#include "cli/command.h"
#include "core/base/counter.h"

enum log_format { LOG_TEXT, LOG_JSON };

struct monitor_args {
    const char *metrics;
    int log_format; /* enum log_format */
    const char *notify;
};

/* Each fills a `struct monitor_args`. */
extern const struct option_def monitor_options[], notify_options[];

/* Even after options that could not be read, so that their error is in the format asked for. */
void monitor_choose_log(const struct command *command, const struct invocation *call, char *const *words);
/* Around the command's run. Binds the port, and starts no thread. */
MUST_CHECK bool monitor_open(const struct command *command, const struct invocation *call, struct error *err);
void monitor_close(void);

/*
 * Begins to answer, on a new thread. Call it once privileges are dropped and every stage has been published,
 * so that no scrape lacks a counter. replaying_start() does.
 */
void monitor_serve(void);
/* For a command that runs until it is stopped: from now on, a loss is logged as it is published. */
void monitor_log_losses(void);
/* Whether anything reads what is published. */
bool monitor_is_wanted(void);
/* The same, but true at most ten times a second. `*next_ns` is the caller's, and starts at 0. */
bool monitor_is_due(int64_t *next_ns);
/* Unix time in seconds, for a gauge. */
double monitor_now(void);
/* NULL if there is no webhook. See cli/notify.h. */
struct notifier *monitor_notifier(void);

/* A stage's totals so far, as understudy_STAGE_NAME_total. Name the stage as its stored account does. */
void monitor_count(const char *stage, struct counters counters);
/* As understudy_NAME. End the name in its unit: "spool_bytes". */
void monitor_gauge(const char *name, const char *help, double value);
/* Counts them by kind. With NULL, publishes every kind at zero. */
void monitor_add_violations(const struct verdict *v);
/* /healthz fails with this cause until the same `name`, such as "interface", is given NULL. Logs nothing. */
void monitor_trouble(const char *name, const struct error *trouble);
/* The loop of this name is turning. /healthz fails if it then falls silent, unless it has ended. */
void monitor_beat(const char *name);
void monitor_beat_ended(const char *name);
