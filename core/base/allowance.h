/*
 * How much memory one piece of work may take on this thread: decoding a body, parsing it, redacting a case.
 * Work whose size the traffic decides asks before it grows, and gives up if the answer is no. The answer
 * depends on the sizes alone. Threads share one large allowance by taking turns, so asking may wait.
 */
#pragma once

#include "core/base/attributes.h"

#include <stdbool.h>
#include <stdint.h>

struct allowance {
    size_t bytes;
    size_t own_bytes; /* of those, what it may take while another thread has the turn */
    bool has_turn;
    bool exceeded; /* something was refused */
    void (*before_stretch)(void *user);
    void *user;
};

/* Unlimited, until it is set. */
extern _Thread_local struct allowance allowance;

bool allowance_stretch(size_t bytes);
void allowance_give_up_turn(void);

/* Whether the work may hold this much in all. */
static inline bool allowance_covers(size_t bytes)
{
    return bytes <= allowance.own_bytes || allowance_stretch(bytes);
}

/* Takes off what the work has made and keeps. */
static inline void allowance_spend(size_t bytes)
{
    if (allowance.bytes == SIZE_MAX)
        return;
    allowance.bytes -= min_size(bytes, allowance.bytes);
    allowance.own_bytes -= min_size(bytes, allowance.own_bytes);
}

/* Ends one piece of work and begins the next. Never wait for another thread while you have the turn. */
static inline void allowance_set(size_t bytes, size_t own_bytes)
{
    if (allowance.has_turn)
        allowance_give_up_turn();
    allowance = (struct allowance){bytes, min_size(own_bytes, bytes)};
}

/* Called once, if this work passes its own bytes. It may set the allowance anew, and wait for other threads.
 */
static inline void allowance_before_stretch(void (*call)(void *user), void *user)
{
    allowance.before_stretch = call;
    allowance.user = user;
}

/* For other work in between, which starts with no limit. */
static inline struct allowance allowance_suspend(void)
{
    struct allowance interrupted = allowance;
    allowance_set(SIZE_MAX, SIZE_MAX);
    return interrupted;
}

void allowance_resume(struct allowance interrupted);
