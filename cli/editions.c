#include "cli/editions.h"

#include <pthread.h>

struct edition {
    struct edition *next;
    uint64_t first_case;
    struct rules *rules;
};

struct editions {
    pthread_mutex_t lock; /* over the list, which is never empty */
    struct edition *oldest, *newest;
    uint64_t accepted, taken; /* each is one thread's */
};

struct editions *editions_new(const struct rules *first)
{
    struct editions *e = must_alloc(sizeof(*e));
    pthread_mutex_init(&e->lock, NULL);
    e->oldest = e->newest = must_alloc(sizeof(*e->oldest));
    e->oldest->rules = rules_share(first);
    return e;
}

static void drop_oldest(struct editions *e)
{
    struct edition *oldest = e->oldest;
    e->oldest = oldest->next;
    rules_free(oldest->rules);
    free(oldest);
}

void editions_free(struct editions *e)
{
    if (!e)
        return;
    while (e->oldest)
        drop_oldest(e);
    pthread_mutex_destroy(&e->lock);
    free(e);
}

void editions_offer(struct editions *e, const struct rules *rules)
{
    if (rules == e->newest->rules)
        return;
    pthread_mutex_lock(&e->lock);
    /* One that no case was queued under is replaced, so that a full queue gathers none. */
    if (e->newest->first_case < e->accepted) {
        e->newest->next = must_alloc(sizeof(*e->newest));
        e->newest = e->newest->next;
    }
    rules_free(e->newest->rules);
    *e->newest = (struct edition){.first_case = e->accepted, .rules = rules_share(rules)};
    pthread_mutex_unlock(&e->lock);
}

void editions_accept(struct editions *e)
{
    e->accepted++;
}

const struct rules *editions_take(struct editions *e)
{
    pthread_mutex_lock(&e->lock);
    while (e->oldest->next && e->oldest->next->first_case <= e->taken)
        drop_oldest(e);
    const struct rules *rules = e->oldest->rules;
    pthread_mutex_unlock(&e->lock);
    e->taken++;
    return rules;
}
