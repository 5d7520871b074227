/* A parcel is what travels in a stream: a fixture of one record, in one zstd frame. docs/nats.md has the
 * format. */
#pragma once

#include "core/base/buffer.h"
#include "core/store/store.h"

#define SUBJECT_PREFIX "understudy."
/* Stands in for the seal of a run, so that a reader knows one whose writer was killed. */
#define END_OF_RUN S("{\"type\":\"end\"}")

enum { PARCEL_ID_BYTES = 16, MAX_PARCEL_BYTES = MAX_RECORD_BYTES + 16 * 1024 * 1024 };

struct parcel_id {
    uint8_t bytes[PARCEL_ID_BYTES];
};

/* A hash of both. */
struct parcel_id parcel_id_of(struct slice scope, struct slice text);
/* In hexadecimal, and terminated. */
struct slice parcel_id_text(struct arena *arena, struct parcel_id id);

/* Appends the lines that start each message of this target. */
void parcel_write_opening(struct buffer *out, const struct store_target *target);

struct parcel_content {
    struct agent_case *c;             /* or NULL. The caller frees it */
    struct slice provenance, account; /* JSON, or empty */
    bool is_end;
};

/* All but the case lives in `arena`. A record of an unknown type is passed over. */
MUST_CHECK bool parcel_read(struct parcel_content *content, struct arena *arena, struct slice frame,
                            struct error *err);
/* The value of a header in a block that starts "NATS/1.0"; empty if there is none. */
struct slice nats_header(struct slice block, const char *name);
