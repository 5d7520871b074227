/* Turns the traffic on an interface, in a file or from a mirror into cases. It sends nothing but its answers
 * to a mirror. */
#pragma once

#include "capture/budget.h"
#include "capture/rules.h"
#include "capture/tls/tls.h"
#include "capture/unread.h"
#include "core/base/counter.h"
#include "core/base/error.h"
#include "core/base/key.h"
#include "core/case/case.h"

struct capture_options {
    const char *interface, *listen; /* exactly one of these and the files */
    const char *const *files;
    size_t file_count;
    const char *filter; /* in BPF, or NULL */
    uint16_t port;      /* the agent's; with 0, every exchange is a turn */
    int64_t settle_ns;  /* how long a case must be quiet before it is whole */
    struct budget budget;
    bool is_threaded; /* cases are built on a second thread, while this one reads the flows */
    struct capture_rules rules;
    const struct key *key;      /* for case ids; borrowed until capture_close() */
    const char *const *keylogs; /* the paths of TLS key logs; borrowed likewise */
    size_t keylog_count;
};

struct capture_progress {
    uint64_t done_bytes, total_bytes; /* the total is 0 when it is unknown */
    uint64_t turns, calls, cases;
    uint64_t held_bytes; /* of unsettled cases */
};

/* They come one at a time. Either ends the run by returning false with `err` filled. */
struct capture_events {
    /* On either thread. Takes the case, which is raw, whatever it returns. */
    bool (*on_case)(void *user, struct agent_case *c, struct error *err);
    /* On the thread that runs the capture, several times a second, whether or not packets come. */
    bool (*on_tick)(void *user, const struct capture_progress *progress, struct error *err);
};

struct capture;

/* A live capture keeps packets from the moment this returns. */
MUST_CHECK struct capture *capture_open(const struct capture_options *options, struct error *err);
/* Takes NULL. */
void capture_close(struct capture *capture);

/*
 * Runs once, to the end of the file or until stopped, then hands over the cases still held. If the input
 * turns out to be damaged, it hands over all that came before the damage and then fails.
 */
MUST_CHECK bool capture_run(struct capture *capture, const struct capture_events *events, void *user,
                            struct error *err);
/* Safe in a signal handler or from another thread. */
void capture_stop(struct capture *capture);

/* Where a mirror is to send its copies; NULL for any other source. */
const char *capture_listening_on(const struct capture *capture);

/* From within on_case(): how much one piece of work may take now. */
size_t capture_work_bytes(const struct capture *capture);

/* The rest is for on_tick(), or for before and after the run. */

/* Fails if there was no turn, and says what the traffic held instead. */
MUST_CHECK bool capture_check_found_turns(const struct capture *capture, struct error *err);

/* What a live capture has outlasted so far. */
struct capture_upsets {
    uint64_t outages, clock_jumps;
    bool interface_is_away;
    const char *denied_keylog; /* or NULL */
    int64_t last_jump_ns;      /* below 0 for a jump back */
};

struct capture_upsets capture_upsets(const struct capture *capture);
/* Takes the filters and the sample, which hold for cases that are not yet whole too. Borrows their text. */
void capture_change_filters(struct capture *capture, struct capture_rules rules);

struct capture_progress capture_progress(const struct capture *capture);
/* Those of every stage, from packets to cases. Valid until the next call. */
struct counters capture_counters(struct capture *capture);
/* What the agent talks to that could not be read. Valid until the next packet. */
unread_list capture_unread(struct capture *capture);
/* The TLS connections behind the counters named tls_, by server. Valid until the run goes on. */
struct undecrypted_list capture_undecrypted(const struct capture *capture);
