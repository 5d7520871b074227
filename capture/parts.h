/* What capture.c, run.c and findings.c share. */
#pragma once

#include "capture/capture.h"
#include "capture/cases/cases.h"
#include "capture/intake.h"
#include "capture/keylog/keylog.h"
#include "capture/relay.h"
#include "capture/source/source.h"
#include "capture/traffic.h"

struct capture {
    struct capture_options options;
    struct source *source; /* of packets, or else */
    struct intake *intake; /* of whole exchanges */
    struct traffic *traffic;
    struct keylogs *keylogs;
    struct relay *relay;
    struct cases *cases;
    struct steady_clock clock; /* the source's, as far as the cases have got */
    struct arena arena;
    LIST(struct counter) account;
    unread_list unread;
    /* Of the run. */
    const struct capture_events *events;
    void *user;
    _Atomic bool refused; /* an event failed */
    struct error refusal;
    uint64_t packets, cases_without_baseline, cases_behind_filter;
    int64_t next_tick_ns;
    struct capture_upsets upsets;
};

static inline const struct steady_clock *clock_of(const struct capture *capture)
{
    static const struct steady_clock of_a_file = {0};
    const struct steady_clock *clock =
        capture->intake ? intake_clock(capture->intake) : source_clock(capture->source);
    return clock ? clock : &of_a_file;
}

/* capture.c */
void add_host_addresses(struct cases *cases);

/* run.c: their `user` is the `struct capture`. */
void hand_over_case(void *user, struct agent_case *c);
void tick_if_due(void *user);
