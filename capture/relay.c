#include "capture/relay.h"

#include "core/base/allowance.h"
#include "core/base/conveyor.h"
#include "core/base/heap.h"

enum { MAX_BATCH_STEPS = 1024, BATCH_BYTES = 256 * 1024, MAX_BYTES_IN_FLIGHT = 2 * 1024 * 1024 };

enum { CACHE_LINE_BYTES = 64, BYTES_PREPARED_AHEAD = 8 * 1024 * 1024 };

enum step_kind { STEP_WORK, STEP_TICK, STEP_BEGIN, STEP_PROGRESS, STEP_END, STEP_LOSS, STEP_UNREADABLE };

struct step {
    enum step_kind kind;
    size_t spent_bytes; /* what the flows had used of this packet's allowance */
    union {
        size_t arriving_bytes;
        int64_t now_ns;
        struct {
            struct exchange *exchange;
            const struct message *request, *response; /* as they were then */
        };
        struct {
            struct endpoint client, server;
            int64_t from_ns, until_ns;
            enum unreadable_kind unreadable;
        };
    };
};

struct batch {
    struct arena arena;
    size_t count, bytes;
    struct step steps[MAX_BATCH_STEPS];
};

/* What the cases see of an open exchange, while its flow goes on writing to the real one. */
struct view {
    struct exchange exchange;
    struct message request, response;
};

struct relay {
    const struct budget *budget;
    struct conveyor *conveyor; /* NULL without a thread */
    struct batch *filling;
    bool is_ahead; /* steps go into the batch */
    size_t last_arriving_bytes;
    _Atomic size_t batches_in_flight;

    /* The rest belongs to whichever thread takes the steps. */
    char apart[CACHE_LINE_BYTES];
    struct cases *cases;
    size_t arriving_bytes, packet_allowance;
    struct view *spare_view;
};

static size_t less(size_t bytes, size_t taken)
{
    return bytes - min_size(bytes, taken);
}

static void allow(const struct relay *relay, size_t bytes, size_t spent_bytes)
{
    allowance_set(bytes, relay->budget->thread_work_bytes);
    allowance_spend(spent_bytes);
}

static size_t spare_bytes(const struct relay *relay)
{
    return less(relay->budget->pool_bytes, relay->arriving_bytes + cases_held_bytes(relay->cases));
}

static void share_out_memory(struct relay *relay, size_t arriving_bytes)
{
    const struct budget *budget = relay->budget;
    relay->arriving_bytes = arriving_bytes;
    allow(relay, budget->work_bytes + spare_bytes(relay), 0);
    cases_fit_within(relay->cases, min_size(less(budget->pool_bytes, arriving_bytes), budget->cases_bytes));
    relay->packet_allowance = budget->work_bytes + spare_bytes(relay);
    allow(relay, relay->packet_allowance, 0);
}

static void refresh_view(const struct step *step)
{
    struct view *view = step->exchange->owner_data;
    view->request = *step->request;
    view->exchange.response = step->response ? &view->response : NULL;
    if (step->response)
        view->response =
            (struct message){.status = step->response->status, .headers = step->response->headers};
}

static void open_view(struct relay *relay, const struct step *step)
{
    struct view *view = relay->spare_view ? TAKE(relay->spare_view) : must_alloc(sizeof(*view));
    view->exchange = (struct exchange){
        .request = &view->request, .client = step->exchange->client, .server = step->exchange->server};
    step->exchange->owner_data = view;
    refresh_view(step);
    cases_events.on_begin(relay->cases, &view->exchange);
}

static void close_view(struct relay *relay, struct exchange *exchange)
{
    struct view *view = exchange->owner_data;
    exchange->owner_data = view->exchange.owner_data;
    cases_events.on_end(relay->cases, exchange);
    free(relay->spare_view);
    relay->spare_view = view;
}

static inline void take(struct relay *relay, const struct step *step)
{
    switch (step->kind) {
    case STEP_WORK:
        share_out_memory(relay, step->arriving_bytes);
        break;
    case STEP_TICK:
        cases_tick(relay->cases, step->now_ns);
        break;
    case STEP_BEGIN:
        open_view(relay, step);
        break;
    case STEP_PROGRESS:
        refresh_view(step);
        break;
    case STEP_END:
        close_view(relay, step->exchange);
        break;
    case STEP_LOSS:
        cases_events.on_loss(relay->cases, step->client, step->server, step->from_ns, step->until_ns);
        break;
    case STEP_UNREADABLE:
        cases_events.on_unreadable(relay->cases, step->client, step->server, step->unreadable, step->from_ns);
        break;
    }
}

static void take_steps(struct relay *relay, struct batch *batch)
{
    for (const struct step *step = batch->steps; step < batch->steps + batch->count; step++) {
        allow(relay, relay->packet_allowance, step->spent_bytes);
        take(relay, step);
    }
    allowance_set(SIZE_MAX, SIZE_MAX);
    arena_free(&batch->arena);
    batch->count = batch->bytes = 0;
}

static void deliver_batch(void *user, void *batch)
{
    struct relay *relay = user;
    take_steps(relay, batch);
    free(batch);
    /* Where the flows are the slower half, a third of their time goes to waiting for fresh pages. */
    if (--relay->batches_in_flight == 0)
        heap_prepare(relay->arriving_bytes + cases_held_bytes(relay->cases) + BYTES_PREPARED_AHEAD);
}

static struct batch *batch_new(void)
{
    struct batch *batch = must_realloc(NULL, sizeof(*batch));
    memset(batch, 0, offsetof(struct batch, steps));
    return batch;
}

static void send_batch(struct relay *relay)
{
    struct allowance interrupted = allowance_suspend();
    relay->batches_in_flight++;
    conveyor_put(relay->conveyor, relay->filling, sizeof(struct batch) + relay->filling->bytes);
    relay->filling = batch_new();
    allowance_resume(interrupted);
}

void relay_catch_up(struct relay *relay)
{
    if (!relay->is_ahead)
        return;
    struct allowance ahead = allowance_suspend();
    conveyor_drain(relay->conveyor);
    take_steps(relay, relay->filling);
    /* For the rest of this packet the two halves are in step, and share an allowance. */
    relay->is_ahead = false;
    allow(relay, relay->packet_allowance, relay->budget->work_bytes - ahead.bytes);
}

static void catch_up(void *relay)
{
    relay_catch_up(relay);
}

static const struct message *as_it_is_now(struct arena *arena, const struct message *m)
{
    return m ? memcpy(arena_bytes(arena, sizeof(*m)), m, sizeof(*m)) : NULL;
}

static void put_off(struct relay *relay, const struct step *step)
{
    struct batch *batch = relay->filling;
    struct step *later = &batch->steps[batch->count++];
    *later = *step;
    later->spent_bytes = step->kind == STEP_WORK ? 0 : relay->budget->work_bytes - allowance.bytes;
    if (step->kind == STEP_BEGIN || step->kind == STEP_PROGRESS) {
        later->request = as_it_is_now(&batch->arena, step->request);
        later->response = as_it_is_now(&batch->arena, step->response);
    }
    if (step->kind == STEP_END)
        batch->bytes += step->exchange->arena.held_bytes;
    if (batch->count == MAX_BATCH_STEPS || batch->bytes >= BATCH_BYTES)
        send_batch(relay);
}

static inline void pass_on(struct relay *relay, struct step step)
{
    if (relay->is_ahead)
        put_off(relay, &step);
    else
        take(relay, &step);
}

void relay_begin_work(struct relay *relay, size_t arriving_bytes)
{
    relay->is_ahead = relay->conveyor != NULL;
    if (relay->is_ahead) {
        relay->filling->bytes += less(arriving_bytes, relay->last_arriving_bytes);
        relay->last_arriving_bytes = arriving_bytes;
        /* What the pool has spare is known only to the cases, and matters only to large work. */
        allow(relay, relay->budget->work_bytes, 0);
        allowance_before_stretch(catch_up, relay);
    }
    pass_on(relay, (struct step){STEP_WORK, .arriving_bytes = arriving_bytes});
}

void relay_tick(struct relay *relay, int64_t now_ns)
{
    pass_on(relay, (struct step){STEP_TICK, .now_ns = now_ns});
}

static void on_begin(void *relay, struct exchange *exchange)
{
    pass_on(relay, (struct step){STEP_BEGIN, .exchange = exchange, exchange->request, exchange->response});
}

static void on_progress(void *relay, struct exchange *exchange)
{
    /* The messages that an older view shows are about to be freed. */
    if (exchange->request->omitted.len && message_is_websocket(exchange->response))
        relay_catch_up(relay);
    pass_on(relay, (struct step){STEP_PROGRESS, .exchange = exchange, exchange->request, exchange->response});
}

static void on_end(void *relay, struct exchange *exchange)
{
    if (exchange->arena.held_bytes > MAX_BYTES_IN_FLIGHT)
        relay_catch_up(relay);
    pass_on(relay, (struct step){STEP_END, .exchange = exchange});
}

static void on_loss(void *relay, struct endpoint client, struct endpoint server, int64_t from_ns,
                    int64_t until_ns)
{
    pass_on(relay, (struct step){STEP_LOSS, .client = client, server, from_ns, until_ns});
}

static void on_unreadable(void *relay, struct endpoint client, struct endpoint server,
                          enum unreadable_kind kind, int64_t now_ns)
{
    pass_on(relay, (struct step){STEP_UNREADABLE, .client = client, server, now_ns, now_ns, kind});
}

const struct exchange_events relay_events = {
    .on_begin = on_begin,
    .on_progress = on_progress,
    .on_end = on_end,
    .on_loss = on_loss,
    .on_unreadable = on_unreadable,
};

bool relay_is_outbound(void *user, struct endpoint client, struct endpoint server)
{
    struct relay *relay = user;
    relay_catch_up(relay);
    return cases_is_outbound(relay->cases, client, server);
}

size_t relay_work_bytes(const struct relay *relay)
{
    return less(relay->budget->work_bytes + relay->budget->pool_bytes,
                relay->arriving_bytes + cases_held_bytes(relay->cases));
}

bool relay_start_thread(struct relay *relay, struct error *err)
{
    relay->conveyor = conveyor_new(
        &(struct conveyor_options){
            .threads = 2, .max_bytes = MAX_BYTES_IN_FLIGHT, .deliver = deliver_batch, .user = relay},
        err);
    relay->filling = relay->conveyor ? batch_new() : NULL;
    return relay->conveyor != NULL;
}

void relay_join(struct relay *relay)
{
    if (!relay->conveyor)
        return;
    relay_catch_up(relay);
    conveyor_finish(TAKE(relay->conveyor));
    free(TAKE(relay->filling));
}

struct relay *relay_new(struct cases *cases, const struct budget *budget)
{
    struct relay *relay = must_alloc(sizeof(*relay));
    *relay = (struct relay){.budget = budget, .cases = cases};
    return relay;
}

void relay_free(struct relay *relay)
{
    if (!relay)
        return;
    free(relay->spare_view);
    free(relay);
}
