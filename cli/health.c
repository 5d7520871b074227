#include "cli/health.h"

#include "core/base/clock.h"
#include "core/base/display.h"

#include <pthread.h>

struct part {
    const char *name;
    struct buffer trouble;
    int64_t beat_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct arena arena;
static LIST(struct part) parts;

/* With the lock held. */
static struct part *part_named(const char *name)
{
    EACH (part, parts)
        if (strcmp(part->name, name) == 0)
            return part;
    struct part *part = list_push(&arena, &parts);
    *part = (struct part){arena_copy(&arena, slice_of(name)).ptr};
    return part;
}

void health_set_trouble(const char *name, const struct error *trouble)
{
    pthread_mutex_lock(&lock);
    struct buffer *line = &part_named(name)->trouble;
    line->len = 0;
    if (trouble) {
        /* Later lines may be the candidate's output, which is not for whoever can reach the port. */
        buffer_printf(line, "%s: ", name);
        make_visible(line, slice_at(trouble->cause, strcspn(trouble->cause, "\n")));
        buffer_add_byte(line, '\n');
    }
    pthread_mutex_unlock(&lock);
}

void health_set_beat(const char *name, int64_t now_ns)
{
    pthread_mutex_lock(&lock);
    part_named(name)->beat_ns = now_ns;
    pthread_mutex_unlock(&lock);
}

bool health_check(struct buffer *reasons, int64_t now_ns)
{
    size_t start = reasons->len;
    pthread_mutex_lock(&lock);
    EACH (part, parts) {
        buffer_add(reasons, buffer_slice(&part->trouble));
        if (part->beat_ns && now_ns - part->beat_ns > STUCK_SECONDS * NS_PER_SECOND)
            buffer_printf(reasons, "%s: stuck for %s\n", part->name,
                          duration_text(now_ns - part->beat_ns).text);
    }
    pthread_mutex_unlock(&lock);
    return reasons->len == start;
}

void health_clear(void)
{
    EACH (part, parts)
        buffer_free(&part->trouble);
    arena_free(&arena);
    memset(&parts, 0, sizeof(parts));
}
