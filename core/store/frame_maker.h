/* Gathers records into frames, which belong to no file yet. */
#pragma once

#include "core/store/compressor.h"
#include "core/store/store.h"

struct frame {
    struct buffer bytes, ids;
    uint64_t cases;
};

/* Starts zeroed. */
struct frame_maker {
    struct compressor *compressor;
    struct buffer text, ids;
    uint64_t cases;
    int64_t due_ns; /* when the text must be written; 0 until a tick has seen it */
};

/* Adds nothing if the case passes a limit of the reader's. */
MUST_CHECK bool maker_add_case(struct frame_maker *m, const struct agent_case *c, struct slice key_id,
                               struct error *err);
void maker_add_record(struct frame_maker *m, struct slice json);
/* With the provenance. They have a frame to themselves, so that a look-up decompresses no case for them. */
void maker_add_header(struct frame_maker *m, const struct store_target *target);
bool maker_is_full(const struct frame_maker *m);
bool maker_is_due(struct frame_maker *m, int64_t now_ns);
/* Moves all that was added into `frame`, which is empty. */
void maker_finish(struct frame_maker *m, struct frame *frame);
void maker_free(struct frame_maker *m);

/* Leaves it empty, for another use. */
void frame_recycle(struct frame *frame);
void frame_free(struct frame *frame);
