/*
 * Reads the frames of one direction of HTTP/2. An nghttp2 session cannot: it is an endpoint, and refuses the
 * answers to what it never sent. No payload is buffered, and the result never depends on the splits.
 */
#pragma once

#include "capture/stream/http2_fields.h"

enum { FRAME_HEADER_BYTES = 9, MAX_FRAME_PREFIX_BYTES = 8 };

struct frame_reader;

struct frame_events {
    /* `from->fields` holds a head or trailers, if `decoded`. Keep them with arena_absorb(). */
    void (*on_fields)(struct frame_reader *from, uint32_t id, bool decoded);
    void (*on_data)(struct frame_reader *from, uint32_t id, struct slice bytes);
    void (*on_data_lost)(struct frame_reader *from, uint32_t id);
    void (*on_end_stream)(struct frame_reader *from, uint32_t id);
    void (*on_reset)(struct frame_reader *from, uint32_t id, bool refused);
    void (*on_goaway)(struct frame_reader *from, uint32_t last_id);
    void (*on_push)(struct frame_reader *from);
};

struct frame {
    uint32_t len, id;
    uint8_t type, flags;
};

struct frame_reader {
    const struct frame_events *events;
    void *user;
    struct field_reader fields;
    bool adrift; /* for good: where frames begin is no longer known */

    struct slice preface_due;
    char start[FRAME_HEADER_BYTES + MAX_FRAME_PREFIX_BYTES]; /* a frame's header and fields of fixed size */
    size_t start_len;
    struct frame frame;
    struct frame block; /* the one that began the header block in progress; else its id is 0 */
    size_t content_left, padding_left;
};

void frames_init(struct frame_reader *reader, bool from_client, const struct frame_events *events,
                 void *user);
/* Returns the bytes that were not read because the reader is adrift. */
struct slice frames_feed(struct frame_reader *reader, struct slice bytes, int64_t now_ns);
/* Sets the reader adrift unless all that was lost lies within one frame's payload. */
void frames_gap(struct frame_reader *reader, uint64_t lost);

/* What a packet looks like, where it is not known to begin with a frame. */
enum frames_look {
    FRAMES_NONE,
    FRAMES_UPKEEP,  /* whole frames that carry no part of a message: pings, settings, window updates */
    FRAMES_HEADERS, /* whole frames, a header block among them */
};

enum frames_look frames_look(struct slice packet);
/* Whether these are the first FRAME_HEADER_BYTES that a server sends. */
bool frames_open_server(struct slice bytes);
