#include "replay/ledger.h"

#include "core/base/map.h"

#include <arpa/inet.h>
#include <pthread.h>

enum { MAX_REFUSALS = 100, MAX_CHANGES = 1000 };

struct ledger {
    pthread_mutex_t lock;
    struct arena arena;
    slice_list harmless;
    struct ledger_entries entries;
    struct map seen_changes;
};

struct endpoint {
    struct slice host;
    uint64_t port; /* 0 if the text has none */
};

static struct endpoint endpoint_of(struct slice text)
{
    size_t colon = slice_find_last_byte(text, ':');
    struct endpoint e = {slice_head(text, colon)};
    if (colon == NOT_FOUND || !slice_to_u64(slice_from(text, colon + 1), &e.port) || e.port > UINT16_MAX)
        e.port = 0;
    if (slice_ends_with(e.host, S("]")) && slice_skip(&e.host, S("[")))
        e.host.len--;
    if (slice_ends_with(e.host, S(".")))
        e.host.len--;
    if (slice_is_one_of(e.host, "127.0.0.1 ::1"))
        e.host = S("localhost");
    return e;
}

struct ledger *ledger_new(void)
{
    struct ledger *l = must_alloc(sizeof(*l));
    pthread_mutex_init(&l->lock, NULL);
    return l;
}

void ledger_free(struct ledger *l)
{
    if (!l)
        return;
    pthread_mutex_destroy(&l->lock);
    map_free(&l->seen_changes);
    arena_free(&l->arena);
    free(l);
}

bool destination_is_valid(const char *text)
{
    struct endpoint e = endpoint_of(slice_of(text));
    return e.port && e.host.len && !strpbrk(text, "/* ,");
}

void ledger_excuse(struct ledger *l, const char *destination)
{
    *list_push(&l->arena, &l->harmless) = arena_copy(&l->arena, slice_of(destination));
}

bool ledger_is_harmless(const struct ledger *l, struct slice address)
{
    struct endpoint tried = endpoint_of(address);
    EACH (text, l->harmless) {
        struct endpoint excused = endpoint_of(*text);
        if (excused.port == tried.port && slice_equal_nocase(excused.host, tried.host))
            return true;
    }
    return false;
}

/* A name can carry data. An address cannot, and its surrogate would only mislead. */
static void redact_destination(struct redactor *redactor, struct slice address, struct buffer *out)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *host = arena_copy(&scratch, endpoint_of(address).host).ptr;
    struct in6_addr parsed;
    if (strcmp(host, "localhost") == 0 || inet_pton(AF_INET, host, &parsed) == 1 ||
        inet_pton(AF_INET6, host, &parsed) == 1)
        buffer_add(out, address);
    else
        redact_text(redactor, address, out);
}

static struct refusal *refusal_for(struct ledger *l, struct slice destination, struct slice what)
{
    EACH (known, l->entries.refusals)
        if (slice_equal(known->destination, destination) && slice_equal(known->what, what))
            return known;
    if (l->entries.refusals.count == MAX_REFUSALS)
        return NULL;
    struct refusal *added = list_push(&l->arena, &l->entries.refusals);
    *added = (struct refusal){arena_copy(&l->arena, destination), arena_copy(&l->arena, what)};
    return added;
}

void ledger_note_refusal(struct ledger *l, struct redactor *redactor, struct slice address, const char *what)
{
    AUTO_BUFFER struct buffer destination = {0};
    redact_destination(redactor, address, &destination);
    pthread_mutex_lock(&l->lock);
    struct refusal *refusal = refusal_for(l, buffer_slice(&destination), slice_of(what));
    if (refusal) {
        refusal->count++;
        refusal->harmless = ledger_is_harmless(l, address);
    } else {
        l->entries.unlisted_refusals++;
    }
    pthread_mutex_unlock(&l->lock);
}

struct scribe {
    struct ledger *ledger;
    struct redactor *redactor;
};

static void note_change(void *user, struct slice path, const char *how)
{
    const struct scribe *scribe = user;
    struct ledger *l = scribe->ledger;
    if (map_get(&l->seen_changes, path))
        return;
    if (l->entries.changes.count == MAX_CHANGES) {
        l->entries.unlisted_changes++;
        return;
    }
    map_put(&l->seen_changes, arena_copy(&l->arena, path), l);
    AUTO_BUFFER struct buffer redacted = {0};
    redact_text(scribe->redactor, path, &redacted);
    *list_push(&l->arena, &l->entries.changes) =
        (struct file_change){arena_copy(&l->arena, buffer_slice(&redacted)), how};
}

void ledger_note_changes(struct ledger *l, struct redactor *redactor, struct sandbox *sandbox)
{
    pthread_mutex_lock(&l->lock);
    sandbox_list_changes(sandbox, note_change, &(struct scribe){l, redactor});
    pthread_mutex_unlock(&l->lock);
}

static int by_path(const void *a, const void *b)
{
    return slice_compare(((const struct file_change *)a)->path, ((const struct file_change *)b)->path);
}

uint64_t ledger_change_count(struct ledger *l)
{
    pthread_mutex_lock(&l->lock);
    uint64_t count = l->entries.changes.count + l->entries.unlisted_changes;
    pthread_mutex_unlock(&l->lock);
    return count;
}

const struct ledger_entries *ledger_close(struct ledger *l)
{
    if (l->entries.changes.count)
        qsort(l->entries.changes.items, l->entries.changes.count, sizeof(struct file_change), by_path);
    return &l->entries;
}
