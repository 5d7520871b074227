/* A thread that takes no signals, with the lock and the bell that it shares with its owner. */
#pragma once

#include "core/base/error.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>

struct background {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    bool is_running;
    atomic_bool is_stopping;
};

void background_init(struct background *b);
MUST_CHECK bool background_start(struct background *b, void *(*run)(void *), void *user, struct error *err);
/* With the lock held, waits for a change or for that monotonic time. False once the time has come. */
bool background_wait(struct background *b, int64_t deadline_ns);
/* Without the lock. Returns once the thread, if there is one, has ended. */
void background_stop(struct background *b);

static inline void background_lock(struct background *b)
{
    pthread_mutex_lock(&b->lock);
}

static inline void background_unlock(struct background *b)
{
    pthread_mutex_unlock(&b->lock);
}

static inline void background_announce(struct background *b)
{
    pthread_cond_broadcast(&b->changed);
}
