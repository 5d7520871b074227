#include "cli/losses.h"

#include "cli/log.h"
#include "cli/progress.h"
#include "cli/terminal.h"
#include "core/base/clock.h"

#include <pthread.h>

struct told {
    const char *stage, *name;
    uint64_t value;
    int64_t quiet_until_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;
static LIST(struct told) all_told;

/* With the lock held. */
static struct told *told_of(const char *stage, const char *name)
{
    EACH (told, all_told)
        if (strcmp(told->name, name) == 0 && strcmp(told->stage, stage) == 0)
            return told;
    struct told *told = list_push(&arena, &all_told);
    *told = (struct told){arena_copy(&arena, slice_of(stage)).ptr, arena_copy(&arena, slice_of(name)).ptr};
    return told;
}

static bool claim_news(const char *stage, const struct counter *loss, int64_t now_ns)
{
    pthread_mutex_lock(&lock);
    struct told *told = told_of(stage, loss->name);
    bool is_news = loss->value > told->value && now_ns >= told->quiet_until_ns;
    if (is_news) {
        told->value = loss->value;
        told->quiet_until_ns = now_ns + LOSS_REPEAT_SECONDS * NS_PER_SECOND;
    }
    pthread_mutex_unlock(&lock);
    return is_news;
}

static void tell(const char *stage, const struct counter *loss)
{
    if (log_takes(stderr)) {
        log_add_text("stage", slice_of(stage));
        log_counter(loss);
        return;
    }
    flockfile(stderr);
    progress_clear();
    print_styled(stderr, STYLE_WARNING, "so far, %s %s", count_text(loss->value).text, loss->meaning);
    print_styled(stderr, STYLE_DIM, " (%s)", loss->name);
    fprintf(stderr, "; hint: %s\n", loss->fix);
    funlockfile(stderr);
}

void losses_log(const char *stage, struct counters counters, int64_t now_ns)
{
    EACH (counter, counters)
        if (counter->fix && counter->value && claim_news(stage, counter, now_ns))
            tell(stage, counter);
}

void losses_clear(void)
{
    arena_free(&arena);
    memset(&all_told, 0, sizeof(all_told));
}
