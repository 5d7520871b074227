/*
 * The spool: messages on disk, in order, until the server has them. Each writer locks a folder of its own,
 * and takes over what those who have ended left behind. Its callers take turns.
 */
#pragma once

#include "core/store/nats/entry.h"

struct outbox;

struct outbox_tally {
    uint64_t waiting_cases, bytes;
    uint64_t recovered_cases, damaged_places;
};

/* With a NULL `folder`, it is the default one. */
struct outbox *outbox_open(const char *folder, const struct stream_address *address, uint64_t max_bytes,
                           struct error *err);
/* Where this stream's messages wait. */
const char *outbox_path(const struct outbox *o);
const struct outbox_tally *outbox_tally(const struct outbox *o);
bool outbox_is_empty(const struct outbox *o);
bool outbox_has_room(const struct outbox *o, struct outgoing message);
/* Once it returns true, the message outlives the process. */
MUST_CHECK bool outbox_put(struct outbox *o, struct outgoing message, struct error *err);
/* The oldest message, if there is one. It stays valid, even across puts, until outbox_pop(). */
MUST_CHECK bool outbox_peek(struct outbox *o, struct outgoing *message);
void outbox_pop(struct outbox *o);
/* Takes NULL. */
void outbox_close(struct outbox *o);
