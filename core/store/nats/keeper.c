#include "core/store/nats/keeper.h"

#include "core/base/clock.h"
#include "core/base/map.h"
#include "core/store/nats/background.h"

#include <sys/queue.h>

/* A restarted server waits half a second before it offers overdue messages again: we must be back by then. */
#define ROUND_NS (100 * NS_PER_MS)

enum { REMINDERS_PER_WAIT = 4, TOLD_AT_ONCE = 256 };

/* A taker may hold tens of thousands, so each is small, and nothing here searches a list. */
struct receipt {
    TAILQ_ENTRY(receipt) link;
    struct receipt *twin; /* another message with the same id, which shares its fate */
    uint64_t sequence;
    struct slice id;
    const char *reply_to;
    enum fate fate;
    int64_t told_ns; /* when the server last knew that we had it */
    char text[];
};

TAILQ_HEAD(receipt_queue, receipt);

struct keeper {
    struct client client; /* the thread's own */
    int64_t reminder_ns;
    int64_t out_of_touch_ns; /* the thread's own: what the server was told before this, it may not know */
    struct background background;     /* its lock guards the rest */
    struct receipt_queue out, untold; /* in progress, by `told_ns`; and settled */
    struct map by_id;                 /* but for twins, and those that were released */
    size_t count;
    uint64_t failures;
};

static const struct slice fate_words[] = {[FATE_IN_PROGRESS] = S_INIT("+WPI"),
                                          [FATE_ACKNOWLEDGED] = S_INIT("+ACK"),
                                          [FATE_RELEASED] = S_INIT("-NAK")};

static void forget(struct keeper *k, struct receipt *receipt)
{
    TAILQ_REMOVE(&k->untold, receipt, link);
    if (map_get(&k->by_id, receipt->id) == receipt)
        map_remove(&k->by_id, receipt->id);
    k->count--;
    free(receipt);
}

/* Called with the lock, which it gives up meanwhile. Only this thread frees receipts. */
static bool tell(struct keeper *k, struct receipt *const *receipts, size_t count, enum fate fate)
{
    struct answer answer;
    struct error ignored;
    background_unlock(&k->background);
    bool is_heard = client_open(&k->client, &ignored);
    for (size_t i = 0; is_heard && i + 1 < count; i++)
        client_tell(&k->client, receipts[i]->reply_to, fate_words[fate]);
    /* The server takes them in order, so its answer to the last is for all. */
    struct request last = {receipts[count - 1]->reply_to, fate_words[fate]};
    is_heard = is_heard && client_ask(&k->client, last, &answer, &ignored) && answer.status == 0;
    background_lock(&k->background);
    return is_heard;
}

static bool remind(struct keeper *k)
{
    int64_t now_ns = clock_monotonic_ns(), due_ns = now_ns - k->reminder_ns;
    due_ns = k->out_of_touch_ns > due_ns ? k->out_of_touch_ns : due_ns;
    for (;;) {
        struct receipt *due[TOLD_AT_ONCE], *receipt;
        size_t count = 0;
        while (count < COUNT_OF(due) && (receipt = TAILQ_FIRST(&k->out)) && receipt->told_ns < due_ns) {
            TAILQ_REMOVE(&k->out, receipt, link);
            TAILQ_INSERT_TAIL(&k->out, receipt, link);
            receipt->told_ns = now_ns;
            due[count++] = receipt;
        }
        if (count == 0 || !tell(k, due, count, FATE_IN_PROGRESS))
            return count == 0;
    }
}

static bool tell_oldest_fates(struct keeper *k)
{
    struct receipt *alike[TOLD_AT_ONCE] = {0}, *receipt = TAILQ_FIRST(&k->untold);
    enum fate fate = receipt->fate;
    size_t count = 0;
    for (; receipt && receipt->fate == fate && count < COUNT_OF(alike); receipt = TAILQ_NEXT(receipt, link))
        alike[count++] = receipt;
    if (!tell(k, alike, count, fate))
        return false;
    for (size_t i = 0; i < count; i++)
        forget(k, alike[i]);
    return true;
}

static bool tell_what_is_due(struct keeper *k)
{
    if (!client_is_open(&k->client))
        k->out_of_touch_ns = clock_monotonic_ns();
    bool are_heard = remind(k);
    while (are_heard && !TAILQ_EMPTY(&k->untold))
        are_heard = tell_oldest_fates(k) && remind(k);
    if (!are_heard)
        k->out_of_touch_ns = clock_monotonic_ns();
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
        while (!b->is_stopping && (!are_heard || TAILQ_EMPTY(&k->untold)) && background_wait(b, due_ns)) {
        }
    }
    background_unlock(b);
    return NULL;
}

struct keeper *keeper_open(const struct stream_address *address, int64_t ack_wait_ns, struct error *err)
{
    struct keeper *k = must_alloc(sizeof(*k));
    background_init(&k->background);
    TAILQ_INIT(&k->out);
    TAILQ_INIT(&k->untold);
    k->client = (struct client){address, &k->background.is_stopping};
    k->reminder_ns = ack_wait_ns / REMINDERS_PER_WAIT;
    if (background_start(&k->background, run, k, err))
        return k;
    free(k);
    return NULL;
}

static void settle(struct keeper *k, struct receipt *receipt, enum fate fate)
{
    if (fate == FATE_RELEASED)
        map_remove(&k->by_id, receipt->id);
    for (; receipt; receipt = TAKE(receipt->twin)) {
        receipt->fate = fate;
        TAILQ_REMOVE(&k->out, receipt, link);
        TAILQ_INSERT_TAIL(&k->untold, receipt, link);
    }
    background_announce(&k->background);
}

/* Any delivery's subject serves for a message, so one that comes again needs no second receipt. */
static bool is_in_progress(struct keeper *k, struct slice id, uint64_t sequence)
{
    background_lock(&k->background);
    const struct receipt *receipt = map_get(&k->by_id, id);
    while (receipt && (receipt->sequence != sequence || receipt->fate != FATE_IN_PROGRESS))
        receipt = receipt->twin;
    background_unlock(&k->background);
    return receipt;
}

struct receipt *keeper_take(struct keeper *k, struct slice id, uint64_t sequence, struct slice reply_to)
{
    if (is_in_progress(k, id, sequence))
        return NULL;
    struct receipt *receipt = must_alloc(sizeof(*receipt) + id.len + reply_to.len + 1);
    receipt->sequence = sequence;
    receipt->id = slice_at(memcpy(receipt->text, id.ptr, id.len), id.len);
    receipt->reply_to = memcpy(receipt->text + id.len, reply_to.ptr, reply_to.len);
    background_lock(&k->background);
    receipt->told_ns = clock_monotonic_ns();
    TAILQ_INSERT_TAIL(&k->out, receipt, link);
    k->count++;
    struct receipt *original = map_get(&k->by_id, id);
    if (!original) {
        map_put(&k->by_id, receipt->id, receipt);
    } else if (original->fate == FATE_ACKNOWLEDGED) {
        settle(k, receipt, FATE_ACKNOWLEDGED);
    } else {
        receipt->twin = original->twin;
        original->twin = receipt;
    }
    background_unlock(&k->background);
    return original ? NULL : receipt;
}

void keeper_settle(struct keeper *k, struct receipt *receipt, enum fate fate)
{
    background_lock(&k->background);
    settle(k, receipt, fate);
    background_unlock(&k->background);
}

size_t keeper_count(struct keeper *k)
{
    background_lock(&k->background);
    size_t count = k->count;
    background_unlock(&k->background);
    return count;
}

void keeper_catch_up(struct keeper *k)
{
    background_lock(&k->background);
    for (uint64_t failures = k->failures; !TAILQ_EMPTY(&k->untold) && k->failures == failures;)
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
    for (struct receipt *receipt; (receipt = TAILQ_FIRST(&k->out));)
        settle(k, map_get(&k->by_id, receipt->id), FATE_RELEASED);
    background_unlock(&k->background);
    keeper_catch_up(k);
    background_stop(&k->background);
    for (struct receipt *receipt = TAILQ_FIRST(&k->untold), *next; receipt; receipt = next) {
        next = TAILQ_NEXT(receipt, link);
        free(receipt);
    }
    map_free(&k->by_id);
    client_close(&k->client);
    free(k);
}
