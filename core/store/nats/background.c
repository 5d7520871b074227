#include "core/store/nats/background.h"

#include "core/base/clock.h"
#include "core/base/thread.h"

void background_init(struct background *b)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&b->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&b->lock, NULL);
}

bool background_start(struct background *b, void *(*run)(void *), void *user, struct error *err)
{
    b->is_running = thread_start(&b->thread, run, user, err);
    return b->is_running;
}

bool background_wait(struct background *b, int64_t deadline_ns)
{
    struct timespec deadline = timespec_of(deadline_ns);
    return pthread_cond_timedwait(&b->changed, &b->lock, &deadline) == 0;
}

void background_stop(struct background *b)
{
    background_lock(b);
    b->is_stopping = true;
    background_announce(b);
    background_unlock(b);
    if (b->is_running)
        pthread_join(b->thread, NULL);
    b->is_running = false;
}
