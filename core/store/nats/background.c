#include "core/store/nats/background.h"

#include "core/base/clock.h"

#include <errno.h>
#include <signal.h>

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
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&b->thread, NULL, run, user);
    b->is_running = errno == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return b->is_running || fail_errno(err, "cannot start a thread");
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
