/*
 * Spreads work over threads, and delivers the results in the order that they were put in. The thread that
 * feeds it counts as one, and lends a hand whenever it is too far ahead. So with one thread nothing is
 * started, and each item has been delivered when conveyor_put() returns.
 */
#pragma once

#include "core/base/error.h"

struct conveyor_options {
    size_t threads;
    size_t max_bytes; /* in flight, though there is always room for an item a thread */
    /* Runs on any thread, beside others. `worker` is that thread's number, below `threads`. May be NULL. */
    void (*work)(void *user, size_t worker, void *item);
    /* Takes the item. Runs on any thread, but for one item at a time. */
    void (*deliver)(void *user, void *item);
    void *user;
};

struct conveyor;

/* Its threads take no signals. */
struct conveyor *conveyor_new(const struct conveyor_options *options, struct error *err);
/* This and the two below are for one thread at a time. */
void conveyor_put(struct conveyor *conveyor, void *item, size_t bytes);
/* Returns once all that was put in has been delivered. */
void conveyor_drain(struct conveyor *conveyor);
/* Delivers what is still in flight, and frees the conveyor. */
void conveyor_finish(struct conveyor *conveyor);
