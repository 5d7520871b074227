/* The reader of each format. A zeroed one is at the start of a file. */
#pragma once

#include "capture/import/timeline.h"
#include "core/base/json.h"
#include "core/base/map.h"

#include <sys/queue.h>

/* Finds the elements of log.entries by counting brackets, so that only one is in memory at a time. */
struct har {
    size_t depth;
    bool in_string, escaped;
    char word[8]; /* the start of the last string outside an entry */
    size_t word_len;
    bool in_log, in_entries, saw_entries;
    struct buffer entry;
    uint64_t entries, line_feeds, entry_line;
};

MUST_CHECK bool har_feed(struct har *har, struct timeline *timeline, struct slice bytes, struct error *err);
MUST_CHECK bool har_end(const struct har *har, struct error *err);
MUST_CHECK bool har_read_entry(struct timeline *timeline, const struct json *entry, struct error *err);

struct goreplay {
    struct buffer text; /* from the start of an entry */
    size_t searched;
    uint64_t entries, line_feeds;
    /* Messages that wait for their other half, which may be in the next file. */
    struct map halves;
    TAILQ_HEAD(, half) oldest_first;
    size_t held_bytes;
};

bool goreplay_starts(struct slice head);
MUST_CHECK bool goreplay_feed(struct goreplay *g, struct timeline *timeline, struct slice bytes,
                              struct error *err);
MUST_CHECK bool goreplay_end(struct goreplay *g, struct timeline *timeline, struct error *err);
/* Gives up waiting for other halves, and frees all. */
void goreplay_finish(struct goreplay *g, struct timeline *timeline);
