#include "core/base/conveyor.h"

#include "core/base/arena.h"
#include "core/base/thread.h"

enum { SLOTS = 256 };

struct slot {
    void *item;
    size_t bytes;
    bool is_worked;
};

struct worker {
    struct conveyor *conveyor;
    pthread_t thread;
};

struct conveyor {
    struct conveyor_options options;
    pthread_mutex_t lock; /* of all below */
    pthread_cond_t changed;
    struct slot slots[SLOTS];
    uint64_t put, claimed, delivered; /* counts of items, so each is also a place in the ring */
    size_t bytes;
    bool is_delivering, is_finished;
    size_t started;
    struct worker workers[]; /* the first stands for the feeder */
};

static void deliver_next(struct conveyor *c)
{
    struct slot slot = c->slots[c->delivered % SLOTS];
    c->is_delivering = true;
    pthread_mutex_unlock(&c->lock);
    c->options.deliver(c->options.user, slot.item);
    pthread_mutex_lock(&c->lock);
    c->is_delivering = false;
    c->delivered++;
    c->bytes -= slot.bytes;
}

static void work_on_next(struct conveyor *c, size_t worker)
{
    struct slot *slot = &c->slots[c->claimed++ % SLOTS];
    pthread_mutex_unlock(&c->lock);
    c->options.work(c->options.user, worker, slot->item);
    pthread_mutex_lock(&c->lock);
    slot->is_worked = true;
}

/* Delivery goes first: only one thread can do it, and it frees memory. */
static void step_or_wait(struct conveyor *c, size_t worker)
{
    if (!c->is_delivering && c->delivered < c->claimed && c->slots[c->delivered % SLOTS].is_worked) {
        deliver_next(c);
    } else if (c->claimed < c->put) {
        work_on_next(c, worker);
    } else {
        pthread_cond_wait(&c->changed, &c->lock);
        return;
    }
    pthread_cond_broadcast(&c->changed);
}

static void *run_worker(void *user)
{
    struct worker *worker = user;
    struct conveyor *c = worker->conveyor;
    pthread_mutex_lock(&c->lock);
    while (!c->is_finished)
        step_or_wait(c, (size_t)(worker - c->workers));
    pthread_mutex_unlock(&c->lock);
    return NULL;
}

static bool start_workers(struct conveyor *c, struct error *err)
{
    for (; c->started + 1 < c->options.threads; c->started++) {
        struct worker *worker = &c->workers[c->started + 1];
        worker->conveyor = c;
        if (!thread_start(&worker->thread, run_worker, worker, err))
            return false;
    }
    return true;
}

struct conveyor *conveyor_new(const struct conveyor_options *options, struct error *err)
{
    struct conveyor *c = must_alloc(sizeof(*c) + options->threads * sizeof(c->workers[0]));
    c->options = *options;
    pthread_mutex_init(&c->lock, NULL);
    pthread_cond_init(&c->changed, NULL);
    if (start_workers(c, err))
        return c;
    err->machine = true;
    conveyor_finish(c);
    return NULL;
}

static bool is_too_far_ahead(const struct conveyor *c)
{
    uint64_t in_flight = c->put - c->delivered;
    if (c->started == 0)
        return in_flight > 0;
    return in_flight == SLOTS || (in_flight > c->started && c->bytes > c->options.max_bytes);
}

void conveyor_put(struct conveyor *c, void *item, size_t bytes)
{
    pthread_mutex_lock(&c->lock);
    c->slots[c->put++ % SLOTS] = (struct slot){.item = item, .bytes = bytes, .is_worked = !c->options.work};
    c->claimed += !c->options.work;
    c->bytes += bytes;
    pthread_cond_signal(&c->changed);
    while (is_too_far_ahead(c))
        step_or_wait(c, 0);
    pthread_mutex_unlock(&c->lock);
}

void conveyor_drain(struct conveyor *c)
{
    pthread_mutex_lock(&c->lock);
    while (c->delivered < c->put)
        step_or_wait(c, 0);
    pthread_mutex_unlock(&c->lock);
}

void conveyor_finish(struct conveyor *c)
{
    conveyor_drain(c);
    pthread_mutex_lock(&c->lock);
    c->is_finished = true;
    pthread_cond_broadcast(&c->changed);
    pthread_mutex_unlock(&c->lock);
    for (size_t i = 1; i <= c->started; i++)
        pthread_join(c->workers[i].thread, NULL);
    pthread_cond_destroy(&c->changed);
    pthread_mutex_destroy(&c->lock);
    free(c);
}
