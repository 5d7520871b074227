/* What each kind of output does behind store.h, which says what the operations mean. Private to core/store/.
 */
#pragma once

#include "core/store/store.h"

struct writer_kind {
    bool (*append)(struct store_writer *w, const struct agent_case *c, struct error *err);
    bool (*append_record)(struct store_writer *w, struct slice json, struct error *err);
    bool (*tick)(struct store_writer *w, int64_t now_ns, struct error *err);
    bool (*flush)(struct store_writer *w, struct error *err);
    bool (*sync)(struct store_writer *w, struct error *err); /* after a flush; NULL if that is enough */
    bool (*close)(struct store_writer *w, struct error *err);
    void (*discard)(struct store_writer *w);
    const char *(*path)(const struct store_writer *w);
    struct counters (*counters)(struct store_writer *w); /* may be NULL */
    /* Both or neither. A kind that has them stores the account of its own counters. */
    void (*update_account)(struct store_writer *w, struct slice account);
    void (*give_up_waiting)(struct store_writer *w);
};

/* The first member of each kind's own struct. */
struct store_writer {
    const struct writer_kind *kind;
    bool redacted;
    uint64_t cases;        /* counted by store_append() */
    struct slice identity; /* of the case being appended, or empty */
};

struct store_writer *lasting_writer_new(const struct store_target *target, struct error *err);
struct store_writer *file_writer_new(const struct store_target *target, struct error *err);
struct store_writer *stream_writer_new(const struct store_target *target, struct error *err);
