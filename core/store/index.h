/*
 * Which frame holds which ids. The index is written in parts, each pointing to the one before, so a writer's
 * memory does not grow with its file. The seal follows the last part.
 */
#pragma once

#include "core/store/link.h"

enum { INDEX_PART_BYTES = 256 * 1024, MAX_INDEXED_ID_BYTES = 255 };

/* Where a frame lies, without its link. */
struct extent {
    uint64_t offset;
    uint32_t len;
};

typedef LIST(struct extent) extent_list;

/* A frame's ids are gathered one by one, and become a group once the frame has its place. */
void index_add_id(struct buffer *ids, struct slice id);
void index_add_group(struct buffer *groups, struct extent frame, struct slice ids);
/* Appends a skippable frame. `previous` is zeroed for the first part. */
void index_write_part(struct buffer *out, struct extent previous, struct slice groups);

/* The seal that ends the file, if the file is one whole fixture. */
MUST_CHECK bool index_read_seal(int fd, struct link *seal);

typedef void index_visitor(void *user, struct slice id, struct extent frame);
/* Visits each id that starts with `prefix`, in no useful order. False if the index cannot be relied on. */
MUST_CHECK bool index_search(int fd, struct slice prefix, index_visitor *visit, void *user);
