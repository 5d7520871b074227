/* A message as it waits in a file of the spool. docs/nats.md has the format. */
#pragma once

#include "core/store/nats/jetstream.h"

enum { ENTRY_HEAD_BYTES = 34, ENTRY_STATE_AT = 4, ENTRY_SENT = 'S' };

struct entry {
    struct outgoing message; /* borrows */
    size_t len;              /* of the entry, or of the damage up to the next one */
    bool is_intact, is_sent;
};

void entry_write(struct buffer *out, struct outgoing message);
/* Reads what starts `bytes`, which run to the end of an entry or of a file. */
struct entry entry_read(struct slice bytes);
