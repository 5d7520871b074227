/*
 * Jobs sit in a ring, in the order given. Workers claim them from one cursor and the owner takes results from
 * another, so the ring's size bounds memory however long one case takes.
 *
 * An agent must be started again before it meets a case again, which costs more than a play. So in a sweep
 * the ring holds the plays of many cases, packed, and a worker takes one play of each before it goes back.
 */
#include "core/base/clock.h"
#include "core/base/map.h"
#include "redact/redact.h"
#include "replay/parcel.h"
#include "replay/replay.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum { JOBS_PER_WORKER = 8, MAX_HELD_BYTES = 256 * 1024 * 1024 };
enum { SWEPT_CASES = 48, MAX_SWEPT_JOBS = 32 * 1024, MAX_PACKED_CASE_BYTES = 8 * 1024 * 1024 };

#define IDLE_NS (10 * NS_PER_MS)
#define TICK_NS (20 * NS_PER_MS)

struct job {
    struct agent_case *c;  /* the recording, then the candidate's case */
    struct parcel *parcel; /* either of them, while `c` is NULL */
    uint64_t seed;         /* for a recording in a parcel */
    uint64_t source;       /* counts the cases given, from 1: all plays of one share it */
    struct rules *rules;
    unsigned repeat;
    size_t bytes;
    bool claimed, done;
    const struct error *failure;
};

struct worker {
    struct pool *pool;
    pthread_t thread;
    struct replayer *replayer;
    struct job *next;     /* claimed while the one before it ends */
    uint64_t last_source; /* that it played, or 0 */
    uint64_t *counted;    /* its replayer's counters, under the pool's lock */
    struct error err;
};

struct pool {
    struct replay_options options;
    struct arena arena;
    struct worker *workers;
    size_t worker_count, capacity;
    bool sweeps;
    atomic_bool stopping;
    /* The owner's. */
    struct rules *rules;
    bool joined;
    uint64_t taken, sources, last_id_hash;
    size_t held_bytes;
    struct counter *sums;
    /* Under the lock. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct job *ring;
    uint64_t given, unclaimed; /* the number of the first such job */
    size_t started;
    const struct error *failure; /* the first */
};

static struct job *job_at(const struct pool *p, uint64_t number)
{
    return &p->ring[number % p->capacity];
}

static bool keep_going(void *user)
{
    const struct worker *w = user;
    return !w->pool->stopping;
}

/* With the lock held. In a sweep, the first job of a case that this worker's agent has not met, if any. */
static struct job *job_for(const struct worker *w)
{
    const struct pool *p = w->pool;
    for (uint64_t number = p->unclaimed; p->sweeps && number < p->given; number++)
        if (!job_at(p, number)->claimed && job_at(p, number)->source > w->last_source)
            return job_at(p, number);
    return job_at(p, p->unclaimed);
}

static bool claim_next(void *user)
{
    struct worker *w = user;
    struct pool *p = w->pool;
    pthread_mutex_lock(&p->lock);
    if (!w->next && p->unclaimed < p->given && !p->failure) {
        w->next = job_for(w);
        w->next->claimed = true;
        while (p->unclaimed < p->given && job_at(p, p->unclaimed)->claimed)
            p->unclaimed++;
    }
    pthread_mutex_unlock(&p->lock);
    return w->next;
}

static void share_counters(struct worker *w)
{
    struct counters own = replayer_counters(w->replayer);
    pthread_mutex_lock(&w->pool->lock);
    for (size_t row = 0; row < own.count; row++)
        w->counted[row] = own.items[row].value;
    pthread_mutex_unlock(&w->pool->lock);
}

/* Ends `job`, or with NULL the worker's start. */
static bool report(struct worker *w, struct job *job, bool succeeded)
{
    struct pool *p = w->pool;
    pthread_mutex_lock(&p->lock);
    if (!succeeded && !p->failure)
        p->failure = &w->err;
    if (job) {
        job->done = true;
        job->failure = succeeded ? NULL : &w->err;
    } else {
        p->started++;
    }
    pthread_cond_signal(&p->changed);
    pthread_mutex_unlock(&p->lock);
    return succeeded;
}

static bool unpack(struct job *job, struct error *err)
{
    AUTO_PARCEL struct parcel *parcel = TAKE(job->parcel);
    job->c = parcel_open(parcel, err);
    return job->c;
}

static void pack_result(struct job *job)
{
    if (job->c->arena.held_bytes > MAX_PACKED_CASE_BYTES)
        return;
    job->parcel = parcel_of(job->c);
    case_free(TAKE(job->c));
}

/*
 * An agent that has met a case would take its repeat for more of the same conversation, or for a webhook that
 * it has handled. What it remembers cannot be seen from outside, so it is always started again.
 */
static bool play_job(struct worker *w, struct job *job)
{
    bool has_met_it = job->source <= w->last_source && !w->pool->options.is_fresh;
    if (has_met_it && !replayer_restart(w->replayer, &w->err))
        return report(w, job, false);
    w->last_source = job->source;
    replayer_follow(w->replayer, job->rules);
    if (job->parcel) {
        if (!unpack(job, &w->err))
            return report(w, job, false);
        job->c->trial.seed = job->seed;
    }
    job->c = replay_case(w->replayer, TAKE(job->c), &w->err);
    if (!job->c)
        return report(w, job, false);
    job->c->repeat = job->repeat;
    if (w->pool->sweeps)
        pack_result(job);
    return report(w, job, true);
}

static void *work(void *user)
{
    struct worker *w = user;
    struct replay_options options = w->pool->options;
    options.on_wait = keep_going;
    options.has_next = claim_next;
    options.user = w;
    w->replayer = replayer_new(&options, &w->err);
    for (bool well = report(w, NULL, w->replayer); well && keep_going(w);) {
        if (claim_next(w))
            well = play_job(w, TAKE(w->next));
        else
            replayer_idle(w->replayer, IDLE_NS);
        share_counters(w);
    }
    share_counters(w);
    return NULL;
}

/* With the lock held. */
static void wait_a_tick(struct pool *p)
{
    int64_t until_ns = clock_monotonic_ns() + TICK_NS;
    struct timespec until = timespec_of(until_ns);
    pthread_cond_clockwait(&p->changed, &p->lock, CLOCK_MONOTONIC, &until);
}

static bool owner_goes_on(const struct pool *p)
{
    return !p->options.on_wait || p->options.on_wait(p->options.user);
}

static bool await_start(struct pool *p, struct error *err)
{
    while (owner_goes_on(p)) {
        pthread_mutex_lock(&p->lock);
        if (p->started < p->worker_count && !p->failure)
            wait_a_tick(p);
        const struct error *failure = p->failure;
        bool ready = p->started == p->worker_count;
        pthread_mutex_unlock(&p->lock);
        if (failure)
            *err = *failure;
        if (failure || ready)
            return !failure;
    }
    return fail(err, "interrupted while the agent was starting");
}

static bool start_workers(struct pool *p, size_t count, struct error *err)
{
    for (; p->worker_count < count; p->worker_count++) {
        struct worker *w = &p->workers[p->worker_count];
        w->pool = p;
        w->counted = arena_array(&p->arena, uint64_t, replayer_counters(NULL).count);
        errno = pthread_create(&w->thread, NULL, work, w);
        if (errno)
            return fail_errno(err, "cannot start a thread for sandbox %zu", p->worker_count + 1);
    }
    return true;
}

struct pool *pool_new(const struct replay_options *options, size_t sandboxes, struct error *err)
{
    struct pool *p = must_alloc(sizeof(*p));
    p->options = *options;
    p->rules = rules_share(options->rules);
    p->sweeps = options->swept_plays > 1 && !options->is_fresh && !options->each_turn;
    p->capacity = max_size(sandboxes * JOBS_PER_WORKER,
                           p->sweeps ? min_size(options->swept_plays * SWEPT_CASES, MAX_SWEPT_JOBS) : 0);
    p->workers = arena_array(&p->arena, struct worker, sandboxes);
    p->ring = arena_array(&p->arena, struct job, p->capacity);
    p->sums = arena_array(&p->arena, struct counter, replayer_counters(NULL).count);
    pthread_mutex_init(&p->lock, NULL);
    pthread_cond_init(&p->changed, NULL);
    if (!start_workers(p, sandboxes, err) || !await_start(p, err))
        pool_free(TAKE(p));
    return p;
}

size_t pool_pending(const struct pool *p)
{
    return p->given - p->taken;
}

bool pool_has_room(const struct pool *p)
{
    if (p->sweeps && p->joined)
        return false;
    return pool_pending(p) <= p->worker_count ||
           (pool_pending(p) < p->capacity && p->held_bytes < MAX_HELD_BYTES);
}

static void give(struct pool *p, struct slice id, struct job job)
{
    assert(pool_has_room(p));
    p->held_bytes += job.bytes;
    p->sources += p->given == 0 || hash_bytes(id) != p->last_id_hash;
    p->last_id_hash = hash_bytes(id);
    job.source = p->sources;
    job.rules = rules_share(p->rules);
    pthread_mutex_lock(&p->lock);
    *job_at(p, p->given++) = job;
    pthread_mutex_unlock(&p->lock);
}

void pool_follow(struct pool *p, const struct rules *rules)
{
    struct rules *before = p->rules;
    p->rules = rules_share(rules);
    rules_free(before);
}

void pool_give(struct pool *p, struct agent_case *recorded, unsigned repeat)
{
    give(p, recorded->id, (struct job){.c = recorded, .repeat = repeat, .bytes = recorded->arena.held_bytes});
}

void pool_give_copy(struct pool *p, const struct agent_case *recorded, struct parcel *packed, unsigned repeat)
{
    bool stays_packed = p->sweeps && recorded->arena.held_bytes < MAX_PACKED_CASE_BYTES / 4;
    give(p, recorded->id,
         (struct job){.parcel = parcel_share(packed),
                      .seed = recorded->trial.seed,
                      .repeat = repeat,
                      .bytes = stays_packed ? parcel_bytes(packed) : recorded->arena.held_bytes});
}

static bool oldest_is_done(const struct pool *p)
{
    return pool_pending(p) && job_at(p, p->taken)->done;
}

/* A sweep that was cut short has many results behind jobs that will never be played. They are not lost. */
static void bring_a_result_forward(struct pool *p)
{
    for (uint64_t number = p->taken; number < p->given; number++) {
        struct job found = *job_at(p, number);
        if (found.done && !found.failure) {
            *job_at(p, number) = *job_at(p, p->taken);
            *job_at(p, p->taken) = found;
            return;
        }
    }
}

static bool has_failed(struct pool *p)
{
    pthread_mutex_lock(&p->lock);
    bool failed = p->failure;
    pthread_mutex_unlock(&p->lock);
    return failed;
}

bool pool_take(struct pool *p, struct agent_case **played, struct error *err)
{
    *played = NULL;
    if (!owner_goes_on(p) || (p->sweeps && has_failed(p)))
        pool_stop(p);
    if (p->sweeps && p->joined)
        bring_a_result_forward(p);
    pthread_mutex_lock(&p->lock);
    if (!oldest_is_done(p) && !p->joined)
        wait_a_tick(p);
    bool done = oldest_is_done(p);
    pthread_mutex_unlock(&p->lock);
    if (!done && !p->joined)
        return true;
    struct job *job = job_at(p, p->taken);
    if (!done || job->failure) {
        const struct error *cause = !p->sweeps && done ? job->failure : p->failure;
        if (!cause)
            return fail(err, "interrupted between cases");
        *err = *cause;
        return false;
    }
    p->taken++;
    p->held_bytes -= job->bytes;
    rules_free(TAKE(job->rules));
    if (job->parcel && !unpack(job, err))
        return false;
    *played = TAKE(job->c);
    return true;
}

void pool_stop(struct pool *p)
{
    p->stopping = true;
    for (size_t i = 0; i < p->worker_count && !p->joined; i++)
        pthread_join(p->workers[i].thread, NULL);
    p->joined = true;
}

struct counters pool_counters(struct pool *p)
{
    struct counters zeros = replayer_counters(NULL);
    memcpy(p->sums, zeros.items, zeros.count * sizeof(*p->sums));
    pthread_mutex_lock(&p->lock);
    for (size_t i = 0; i < p->worker_count; i++)
        for (size_t row = 0; row < zeros.count; row++)
            p->sums[row].value += p->workers[i].counted[row];
    pthread_mutex_unlock(&p->lock);
    return (struct counters){p->sums, zeros.count};
}

slice_list pool_gather(struct pool *p, slice_list (*list_of)(const struct replayer *r))
{
    assert(p->joined);
    AUTO_MAP struct map seen = {0};
    slice_list all = {0};
    for (size_t i = 0; i < p->worker_count; i++) {
        slice_list own = list_of(p->workers[i].replayer);
        EACH (item, own) {
            if (!map_get(&seen, *item))
                *list_push(&p->arena, &all) = *item;
            map_put(&seen, *item, item);
        }
    }
    return all;
}

void pool_free(struct pool *p)
{
    if (!p)
        return;
    pool_stop(p);
    for (size_t i = 0; i < p->worker_count; i++)
        replayer_free(p->workers[i].replayer);
    for (; p->taken < p->given; p->taken++) {
        case_free(job_at(p, p->taken)->c);
        parcel_release(job_at(p, p->taken)->parcel);
        rules_free(job_at(p, p->taken)->rules);
    }
    rules_free(p->rules);
    pthread_cond_destroy(&p->changed);
    pthread_mutex_destroy(&p->lock);
    arena_free(&p->arena);
    free(p);
}
