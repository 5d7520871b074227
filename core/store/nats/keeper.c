#include "core/store/nats/keeper.h"

#include "core/base/clock.h"
#include "core/store/nats/background.h"

/* A restarted server waits half a second before it offers overdue messages again: we must be back by then. */
#define ROUND_NS (100 * NS_PER_MS)

enum { REMINDERS_PER_WAIT = 4 };

struct receipt {
    struct receipt *next;
    struct arena arena;
    struct slice id, reply_to;
    enum fate fate;
    int64_t due_ns;
    struct receipt *original; /* if this is a twin of one that is out */
};

struct keeper {
    struct client client; /* the thread's own */
    int64_t reminder_ns;
    struct background background; /* its lock guards the rest */
    struct receipt *receipts;
    size_t untold; /* those that are settled */
    uint64_t failures;
};

static const struct slice fate_words[] = {[FATE_IN_PROGRESS] = S_INIT("+WPI"),
                                          [FATE_ACKNOWLEDGED] = S_INIT("+ACK"),
                                          [FATE_RELEASED] = S_INIT("-NAK")};

static void forget(struct keeper *k, struct receipt *receipt)
{
    struct receipt **link = &k->receipts;
    while (*link != receipt)
        link = &(*link)->next;
    *link = receipt->next;
    k->untold--;
    arena_free(&receipt->arena);
    free(receipt);
}

/* Called with the lock, which it gives up meanwhile. Only this thread frees receipts. */
static bool tell(struct keeper *k, struct receipt *receipt)
{
    enum fate fate = receipt->fate;
    struct request request = {receipt->reply_to.ptr, fate_words[fate]};
    struct answer answer;
    struct error ignored;
    background_unlock(&k->background);
    bool is_heard = client_ask(&k->client, request, &answer, &ignored) && answer.status == 0;
    background_lock(&k->background);
    if (is_heard && fate != FATE_IN_PROGRESS)
        forget(k, receipt);
    else if (is_heard && receipt->fate == fate)
        receipt->due_ns = clock_monotonic_ns() + k->reminder_ns;
    return is_heard;
}

static bool tell_what_is_due(struct keeper *k)
{
    bool is_afresh = !client_is_open(&k->client), are_heard = true;
    for (struct receipt *receipt = k->receipts, *next; receipt; receipt = next) {
        next = receipt->next;
        if ((is_afresh || receipt->due_ns <= clock_monotonic_ns()) && !tell(k, receipt)) {
            are_heard = false;
            receipt->due_ns = 0;
            if (!client_is_open(&k->client))
                break;
        }
    }
    return are_heard;
}

static void *run(void *user)
{
    struct keeper *k = user;
    struct background *b = &k->background;
    background_lock(b);
    while (!b->is_stopping) {
        bool are_heard = tell_what_is_due(k);
        k->failures += !are_heard;
        background_announce(b);
        int64_t due_ns = clock_monotonic_ns() + ROUND_NS;
        while (!b->is_stopping && (!are_heard || k->untold == 0) && background_wait(b, due_ns)) {
        }
    }
    background_unlock(b);
    return NULL;
}

struct keeper *keeper_start(const struct stream_address *address, int64_t ack_wait_ns, struct error *err)
{
    struct keeper *k = must_alloc(sizeof(*k));
    background_init(&k->background);
    k->client = (struct client){address, &k->background.is_stopping};
    k->reminder_ns = ack_wait_ns / REMINDERS_PER_WAIT;
    if (background_start(&k->background, run, k, err))
        return k;
    free(k);
    return NULL;
}

static void settle(struct keeper *k, struct receipt *receipt, enum fate fate)
{
    receipt->fate = fate;
    receipt->due_ns = 0;
    receipt->original = NULL;
    k->untold++;
    background_announce(&k->background);
}

struct receipt *keeper_take(struct keeper *k, struct slice id, struct slice reply_to)
{
    struct receipt *receipt = must_alloc(sizeof(*receipt));
    receipt->id = arena_copy(&receipt->arena, id);
    receipt->reply_to = arena_copy(&receipt->arena, reply_to);
    receipt->due_ns = clock_monotonic_ns() + k->reminder_ns;
    background_lock(&k->background);
    struct receipt *original = k->receipts;
    while (original &&
           (original->original || original->fate == FATE_RELEASED || !slice_equal(original->id, id)))
        original = original->next;
    receipt->original = original;
    receipt->next = k->receipts;
    k->receipts = receipt;
    if (original && original->fate == FATE_ACKNOWLEDGED)
        settle(k, receipt, FATE_ACKNOWLEDGED);
    background_unlock(&k->background);
    return original ? NULL : receipt;
}

void keeper_settle(struct keeper *k, struct receipt *receipt, enum fate fate)
{
    background_lock(&k->background);
    for (struct receipt *twin = k->receipts; twin; twin = twin->next)
        if (twin->original == receipt)
            settle(k, twin, fate);
    settle(k, receipt, fate);
    background_unlock(&k->background);
}

void keeper_catch_up(struct keeper *k)
{
    background_lock(&k->background);
    for (uint64_t failures = k->failures; k->untold && k->failures == failures;)
        background_wait(&k->background, INT64_MAX);
    background_unlock(&k->background);
}

struct slice receipt_id(const struct receipt *receipt)
{
    return receipt->id;
}

void keeper_stop(struct keeper *k)
{
    if (!k)
        return;
    background_lock(&k->background);
    for (struct receipt *receipt = k->receipts; receipt; receipt = receipt->next)
        if (receipt->fate == FATE_IN_PROGRESS)
            settle(k, receipt, FATE_RELEASED);
    background_unlock(&k->background);
    keeper_catch_up(k);
    background_stop(&k->background);
    while (k->receipts)
        forget(k, k->receipts);
    client_close(&k->client);
    free(k);
}
