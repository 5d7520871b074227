/* The stream at an address, through JetStream's JSON API. Errors are as in client.h. */
#pragma once

#include "core/base/json.h"
#include "core/store/nats/client.h"
#include "core/store/nats/parcel.h"

enum { API_NO_CONSUMER = 10014, API_NO_MESSAGE = 10037, API_NO_STREAM = 10059 };

struct api_result {
    const struct json *json; /* borrows from the connection */
    int64_t code;            /* the server's reason for a refusal, or 0 */
};

/* Asks $JS.API.`verb`.STREAM, with .`consumer` unless that is NULL. */
MUST_CHECK bool jetstream_call(struct client *c, struct arena *arena, const char *verb, const char *consumer,
                               struct slice body, struct api_result *result, struct error *err);
/* The number at `path`, or 0 if it is absent or negative. */
uint64_t api_number(struct api_result result, const char *path);

/* From the answer to STREAM.INFO. It tells a stream from an earlier one of its name. */
int64_t stream_made_ns(struct api_result info);

struct stream_state {
    uint64_t first, last; /* sequence numbers */
    uint64_t messages;
    int64_t made_ns;
    size_t max_message_bytes;
};

enum if_missing { MISSING_FAILS, MISSING_IS_MADE };

MUST_CHECK bool jetstream_find(struct client *c, enum if_missing if_missing, struct stream_state *state,
                               struct error *err);

struct outgoing {
    struct parcel_id id;
    bool is_case;
    struct slice frame;
};

/* Returns once the server has stored it, in as many parts as it takes, or says that it had it already. */
MUST_CHECK bool jetstream_publish(struct client *c, const struct stream_state *state, struct outgoing message,
                                  bool *is_duplicate, struct error *err);

/* The id that a message was to have, from its header. */
struct slice jetstream_plain_id(struct slice id);

/* One message as the server holds it. */
struct stored {
    uint64_t sequence; /* 0 if there is none */
    bool is_part;
    struct slice data, id, previous;
};

/* The first of ours at or after `sequence`, in `arena`. */
MUST_CHECK bool jetstream_get(struct client *c, struct arena *arena, uint64_t sequence,
                              struct stored *message, struct error *err);

enum unpacking { UNPACKED, UNPACK_DAMAGED, UNPACK_INTERRUPTED };

/* Fetches the parts that come before `last`, and reads the whole. `last` must not borrow from the connection.
 */
MUST_CHECK enum unpacking jetstream_unpack(struct client *c, struct arena *arena, const struct stored *last,
                                           struct parcel_content *content, struct error *err);
