/* One fixture on its way to disk: frames with their links, then the index, the signature and the seal. */
#pragma once

#include "core/store/frame_maker.h"
#include "core/store/index.h"
#include "core/store/output_file.h"

struct chain {
    struct output_file file;
    struct link last_link;
    struct buffer groups; /* of the next part of the index */
    struct extent last_index_part;
    EVP_PKEY *signing_key; /* or NULL */
    struct digest so_far;  /* for its signature */
    bool keeps_room;       /* no frame may use up the disk that a last account and the seal will need */
};

/* The caller opens `file` next, and adds the header. */
struct chain *chain_new(bool redacted, EVP_PKEY *signing_key);
/* After a failure the file is as it was, unless it is spoiled, and the same frame can be tried again. */
MUST_CHECK bool chain_add(struct chain *c, struct frame *frame, struct error *err);
/* Also syncs it. Once only. */
MUST_CHECK bool chain_seal(struct chain *c, struct error *err);
/* Takes NULL. */
void chain_free(struct chain *c, bool keep_file);
