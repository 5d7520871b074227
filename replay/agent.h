/* The candidate as a running process: its sandbox, the server behind it, and waiting on both. Private to
 * replay/. */
#pragma once

#include "core/case/catalog.h"
#include "core/net/net.h"
#include "redact/redact.h"
#include "replay/replay.h"

struct agent {
    const struct replay_options *options;
    struct redactor *redactor; /* for its output */
    const struct server_events *events;
    void *user;
    struct catalog catalog;
    bool has_previewed; /* the fixtures, for that catalog */
    struct authority *authority;
    uv_loop_t loop;
    uv_timer_t alarm;
    struct sandbox *sandbox; /* NULL while it is stopped */
    struct server *server;
    bool speaks_plainly; /* it has turned out not to serve the TLS or HTTP/2 that turns were recorded with */
    char exit[512];      /* how it ended; empty while it runs */
    bool abandoned;      /* on_wait() gave up */
};

/* The caller has set the first four fields. */
MUST_CHECK bool agent_init(struct agent *a, struct error *err);
void agent_destroy(struct agent *a);

/* Returns once it listens. */
MUST_CHECK bool agent_start(struct agent *a, struct error *err);
void agent_stop(struct agent *a);

/*
 * Serves the agent until something happens or the monotonic clock reaches `deadline_ns`. False if there is
 * no use in waiting further: the deadline had passed, the agent has ended, or the wait was abandoned.
 */
bool agent_wait(struct agent *a, int64_t deadline_ns);
/* Its last lines, redacted. */
struct slice agent_last_output(struct agent *a, struct arena *arena);
