#include "cli/copy_written.h"

#include "core/base/map.h"
#include "core/store/feed.h"
#include "core/store/store.h"

#include <stdlib.h>
#include <sys/stat.h>

/* A generation holds more parts than can be in hand at once. */
enum { SLOTS = 256 * 1024, GENERATION = SLOTS / 4 * 3 };

/* A receipt; or a conversation, with the start of its first turn. */
struct mark {
    uint64_t hash;
    int64_t started_ns;
};

/* When the newer table is full, the older is forgotten. */
struct written {
    struct mark *newer, *older;
    size_t count;
};

static struct mark *slot_for(struct mark *table, uint64_t hash)
{
    size_t at = hash >> 1;
    while (table[at % SLOTS].hash && table[at % SLOTS].hash != hash)
        at++;
    return &table[at % SLOTS];
}

static const struct mark *find(const struct written *w, uint64_t hash)
{
    const struct mark *mark = slot_for(w->newer, hash);
    mark = mark->hash ? mark : slot_for(w->older, hash);
    return mark->hash ? mark : NULL;
}

static void add(struct written *w, struct mark mark)
{
    if (w->count++ == GENERATION) {
        struct mark *forgotten = w->older;
        w->older = w->newer;
        w->newer = memset(forgotten, 0, SLOTS * sizeof(*forgotten));
        w->count = 1;
    }
    *slot_for(w->newer, mark.hash) = mark;
}

void written_note(struct written *w, const struct agent_case *c)
{
    EACH (receipt, c->part_receipts)
        add(w, (struct mark){hash_bytes(*receipt) | 1});
    struct mark mark = {part_name_of(c).joins, case_started_ns(c)};
    const struct mark *before = mark.hash ? find(w, mark.hash) : NULL;
    if (mark.hash)
        add(w, before && before->started_ns < mark.started_ns ? *before : mark);
}

bool written_holds(const struct written *w, struct slice receipt)
{
    return find(w, hash_bytes(receipt) | 1);
}

bool written_mark_if_late(const struct written *w, struct agent_case *c)
{
    uint64_t name = part_name_of(c).joins;
    const struct mark *before = name ? find(w, name) : NULL;
    if (!before)
        return false;
    if (before->started_ns < case_started_ns(c))
        case_add_doubt(c, S(DOUBT_MISSING_BEGINNING));
    else
        case_add_doubt(c,
                       S(DOUBT_GAP)); /* it has the beginning, but not the turns that went before it came */
    return true;
}

/* Damage is passed over: a killed writer's file ends in some, and nothing past it was acknowledged. */
static uint64_t recall_cases(struct written *w, struct store_reader *reader)
{
    uint64_t count = 0;
    for (struct agent_case *c; reader && (c = store_next(reader)); case_free(c), count++)
        written_note(w, c);
    return count;
}

static void recall_folder(struct written *w, const char *folder)
{
    struct error holds_nothing;
    AUTO_STORE_READER struct store_reader *listing = store_open(folder, &holds_nothing);
    size_t files = 0;
    while (listing && store_file(listing, files))
        files++;
    for (uint64_t count = 0; files && count < RECALLED_MESSAGES;) {
        AUTO_STORE_READER struct store_reader *reader =
            store_open(store_file(listing, --files), &holds_nothing);
        count += recall_cases(w, reader);
    }
}

static bool recall_stream(struct written *w, const char *url, struct error *err)
{
    AUTO_STORE_READER struct store_reader *reader = store_open_tail(url, RECALLED_MESSAGES, err);
    recall_cases(w, reader);
    return reader;
}

struct written *written_recall(const char *output, struct error *err)
{
    struct written *w = must_alloc(sizeof(*w));
    w->newer = must_alloc(SLOTS * sizeof(*w->newer));
    w->older = must_alloc(SLOTS * sizeof(*w->older));
    struct stat info;
    if (is_stream_url(output) && !recall_stream(w, output, err))
        written_free(TAKE(w));
    else if (stat(output, &info) == 0 && S_ISDIR(info.st_mode))
        recall_folder(w, output);
    return w;
}

void written_free(struct written *w)
{
    if (!w)
        return;
    free(w->newer);
    free(w->older);
    free(w);
}
