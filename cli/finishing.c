#include "cli/finishing.h"

#include "cli/case_weight.h"
#include "core/base/allowance.h"
#include "core/base/conveyor.h"
#include "sink/tools/tools.h"

#include <stdatomic.h>

/* Small cases travel together, since waking a thread costs more than redacting one. */
enum { MAX_BATCH_CASES = 64, BATCH_BYTES = 256 * 1024, MAX_BYTES_IN_FLIGHT = 8 * 1024 * 1024 };

struct haul {
    _Atomic uint64_t cases, exchanges;
};

struct batch {
    struct agent_case *cases[MAX_BATCH_CASES];
    size_t count, bytes;
    struct rules *rules;
    size_t work_bytes; /* the most that one of them may take, with itself */
    bool overran[MAX_BATCH_CASES];
    bool ends_in_tick;
    struct capture_progress progress;
};

struct finishing {
    struct finishing_options options;
    struct redactor *redactors[MAX_THREADS]; /* NULL if cases stay raw */
    struct rules *rules;                     /* for the batches to come */
    const struct rules *delivered_rules;
    struct arena arena;
    LIST(struct counter) sums, account;
    _Atomic uint64_t *counted[MAX_THREADS]; /* each redactor's values, for another thread to read */
    struct haul kept, lost;
    /* Of the run. */
    const struct capture *capture;
    const struct world *world;
    const struct capture_events *events;
    void *user;
    struct conveyor *conveyor;
    struct batch *filling;
    _Atomic bool refused; /* set once `refusal` is written */
    struct error refusal;
};

struct finishing *finishing_new(const struct finishing_options *options)
{
    struct finishing *f = must_alloc(sizeof(*f));
    f->options = *options;
    f->rules = rules_share(options->rules);
    for (size_t i = 0; options->privacy == CASES_REDACTED && i < options->threads; i++) {
        f->redactors[i] = redactor_new(options->key);
        f->counted[i] = arena_array(&f->arena, _Atomic uint64_t, redactor_counters(f->redactors[i]).count);
    }
    struct counters rows = f->redactors[0] ? redactor_counters(f->redactors[0]) : (struct counters){0};
    EACH (row, rows)
        *list_push(&f->arena, &f->sums) = *row;
    return f;
}

void finishing_free(struct finishing *f)
{
    if (!f)
        return;
    for (size_t i = 0; i < MAX_THREADS && f->redactors[i]; i++)
        redactor_free(f->redactors[i]);
    rules_free(f->rules);
    arena_free(&f->arena);
    free(f);
}

void finishing_follow(struct finishing *f, const struct rules *rules)
{
    rules_free(f->rules);
    f->rules = rules_share(rules);
}

const struct rules *finishing_rules_of_case(const struct finishing *f)
{
    return f->delivered_rules;
}

static void finish_batch(void *user, size_t worker, void *item)
{
    const struct finishing *f = user;
    struct batch *batch = item;
    if (f->options.privacy == CASES_REDACTED)
        redactor_follow(f->redactors[worker], batch->rules);
    for (size_t i = 0; i < batch->count; i++) {
        struct agent_case *c = batch->cases[i];
        allowance_set(batch->work_bytes, f->options.budget.thread_work_bytes);
        if (f->options.privacy == CASES_REDACTED)
            redact_case(f->redactors[worker], c);
        else
            c->key_id = arena_copy(&c->arena, slice_of(f->options.key->id));
        /* After redaction, since a call's value is copied from its request. */
        if (f->world && !allowance.exceeded)
            tools_label_case(f->world, c);
        batch->overran[i] = allowance.exceeded || !case_is_writable(c, batch->work_bytes);
    }
    allowance_set(SIZE_MAX, SIZE_MAX);
    const struct counter *own = f->sums.count ? redactor_counters(f->redactors[worker]).items : NULL;
    for (size_t i = 0; i < f->sums.count; i++)
        atomic_store_explicit(&f->counted[worker][i], own[i].value, memory_order_relaxed);
}

static void deliver_batch(void *user, void *item)
{
    struct finishing *f = user;
    struct batch *batch = item;
    f->delivered_rules = batch->rules;
    for (size_t i = 0; i < batch->count; i++) {
        struct haul *haul = batch->overran[i] ? &f->lost : &f->kept;
        haul->cases++;
        haul->exchanges += case_exchange_count(batch->cases[i]);
        if (f->refused || batch->overran[i])
            case_free(batch->cases[i]);
        else if (!f->events->on_case(f->user, batch->cases[i], &f->refusal))
            f->refused = true;
    }
    if (batch->ends_in_tick && !f->refused && !f->events->on_tick(f->user, &batch->progress, &f->refusal))
        f->refused = true;
    rules_free(batch->rules);
    free(batch);
}

static bool goes_on(const struct finishing *f, struct error *err)
{
    if (!f->refused)
        return true;
    *err = f->refusal;
    return false;
}

static void begin_batch(struct finishing *f)
{
    f->filling = must_alloc(sizeof(*f->filling));
    f->filling->work_bytes = f->options.budget.work_bytes;
}

static void send_batch(struct finishing *f)
{
    f->filling->rules = rules_share(f->rules);
    conveyor_put(f->conveyor, f->filling, f->filling->bytes);
    begin_batch(f);
}

/* Capture gets no more than a few batches further meanwhile, so the case can have what it does not hold. */
static void send_alone(struct finishing *f, struct agent_case *c)
{
    send_batch(f);
    conveyor_drain(f->conveyor);
    struct batch *batch = must_alloc(sizeof(*batch));
    *batch = (struct batch){.cases = {c},
                            .count = 1,
                            .rules = rules_share(f->rules),
                            .work_bytes = capture_work_bytes(f->capture)};
    /* On the thread that built the case: what a worker's heap has freed is of no use to the next one. */
    finish_batch(f, 0, batch);
    deliver_batch(f, batch);
}

static bool on_case(void *user, struct agent_case *c, struct error *err)
{
    struct finishing *f = user;
    if (c->arena.held_bytes > min_size(LARGE_CASE_BYTES, f->options.budget.work_bytes / 32) ||
        case_may_inflate(c)) {
        send_alone(f, c);
        return goes_on(f, err);
    }
    f->filling->cases[f->filling->count++] = c;
    f->filling->bytes += c->arena.held_bytes;
    if (f->filling->count == MAX_BATCH_CASES || f->filling->bytes >= BATCH_BYTES)
        send_batch(f);
    return goes_on(f, err);
}

static bool on_tick(void *user, const struct capture_progress *progress, struct error *err)
{
    struct finishing *f = user;
    f->filling->ends_in_tick = true;
    f->filling->progress = *progress;
    send_batch(f);
    f->options.on_capture_tick(f->options.user);
    return goes_on(f, err);
}

bool finishing_run(struct finishing *f, struct capture *capture, const struct world *world,
                   const struct capture_events *events, void *user, struct error *err)
{
    static const struct capture_events batching = {.on_case = on_case, .on_tick = on_tick};
    const struct conveyor_options options = {
        .threads = f->options.threads,
        .max_bytes = min_size(MAX_BYTES_IN_FLIGHT, f->options.budget.work_bytes / 16),
        .work = finish_batch,
        .deliver = deliver_batch,
        .user = f};
    f->capture = capture;
    f->world = world;
    f->events = events;
    f->user = user;
    f->conveyor = conveyor_new(&options, err);
    if (!f->conveyor)
        return false;
    begin_batch(f);
    bool whole = capture_run(capture, &batching, f, err);
    f->filling->rules = rules_share(f->rules);
    conveyor_put(f->conveyor, TAKE(f->filling), 0);
    conveyor_finish(TAKE(f->conveyor));
    return goes_on(f, err) && whole;
}

struct counters finishing_account(struct finishing *f, struct counters of_capture)
{
    f->account.count = 0;
    EACH (counter, of_capture) {
        struct counter *row = list_push(&f->arena, &f->account);
        *row = *counter;
        if (strcmp(row->name, "cases") == 0)
            row->value = f->kept.cases;
    }
    *list_push(&f->arena, &f->account) =
        (struct counter){"exchanges_kept", "exchanges are in the cases", NULL, f->kept.exchanges};
    *list_push(&f->arena, &f->account) = (struct counter){
        "case_too_large",
        "cases were dropped because redacting and writing them would have passed --max-memory",
        "raise --max-memory, or keep bulk transfers out of the capture", f->lost.cases};
    *list_push(&f->arena, &f->account) = (struct counter){
        "case_too_large_exchanges", "turns and calls were in those cases", NULL, f->lost.exchanges};
    return (struct counters){f->account.items, f->account.count};
}

struct counters finishing_counters(struct finishing *f)
{
    for (size_t i = 0; i < f->sums.count; i++) {
        f->sums.items[i].value = 0;
        for (size_t worker = 0; worker < f->options.threads; worker++)
            f->sums.items[i].value += f->counted[worker][i];
    }
    return (struct counters){f->sums.items, f->sums.count};
}
