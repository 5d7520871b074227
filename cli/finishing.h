/* What happens to a case between capture and its taker: redaction and tool labels, on several threads. */
#pragma once

#include "capture/capture.h"
#include "redact/redact.h"
#include "sink/sink.h"

enum { MAX_THREADS = 64 };
/* A larger case is finished alone, and its taker should not leave it in a buffer. */
enum { LARGE_CASE_BYTES = 4 * 1024 * 1024 };

enum privacy { CASES_REDACTED, CASES_RAW };

/* All is borrowed. */
struct finishing_options {
    size_t threads;
    struct budget budget;
    enum privacy privacy;
    const struct key *key;
    const struct rules *rules;
    /* Several times a second, on the thread that captures, which alone may look into the capture. */
    void (*on_capture_tick)(void *user);
    void *user;
};

struct finishing;

struct finishing *finishing_new(const struct finishing_options *options);
/* Takes NULL. */
void finishing_free(struct finishing *f);

/* On the thread that captures: new rules for the cases that end from now on. Takes a share in them. */
void finishing_follow(struct finishing *f, const struct rules *rules);
/* Within on_case(): those that the case was redacted under. */
const struct rules *finishing_rules_of_case(const struct finishing *f);

/*
 * capture_run(), with each case finished before `events` gets it. The events come one at a time and in the
 * same order, however many threads there are, but on any of them. `world` may be NULL.
 */
MUST_CHECK bool finishing_run(struct finishing *f, struct capture *capture, const struct world *world,
                              const struct capture_events *events, void *user, struct error *err);

/* Capture's counters, but cases that there was no room to finish have rows of their own. Valid as below. */
struct counters finishing_account(struct finishing *f, struct counters of_capture);
/*
 * Redaction's, summed over the threads as of their last batch; none if cases stay raw. For the thread that
 * captures, or after the run. Valid until the next call.
 */
struct counters finishing_counters(struct finishing *f);
