/* Notes when each part of a stream was sent, as its bytes come, so that it can be served at the same pace. */
#pragma once

#include "core/base/clock.h"
#include "core/wire/message.h"

/* A shorter delay is carried over into the next part, which keeps fixtures small and the total true. */
#define MIN_CUE_DELAY_NS (5 * NS_PER_MS)

enum { MAX_CUES = 256 * 1024 };

enum cue_framing { CUES_UNFRAMED, CUES_EVENTS, CUES_GRPC };

struct cue_track {
    struct message *message;
    struct arena *arena;
    enum cue_framing framing;
    size_t parts, after;
    int64_t noted_ns, last_bytes_ns;
    uint64_t position; /* in the current line of an event, or in the current gRPC message */
    uint32_t grpc_len;
    bool in_event, after_carriage_return;
};

/* The head of `m` is whole. Its cues go into `arena`. */
struct cue_track cues_begin(struct arena *arena, struct message *m);
/* One whole part came, when the other side had sent `after`. */
void cues_add_part(struct cue_track *track, size_t after, int64_t now_ns);
/* The next bytes of the body came. Only events and gRPC messages without a content coding are parts. */
void cues_add_bytes(struct cue_track *track, struct slice bytes, size_t after, int64_t now_ns);
/* Notes a last event that lacks its blank line. A message that was omitted is left with no cues. */
void cues_end(struct cue_track *track);
