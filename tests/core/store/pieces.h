/* Takes a fixture apart, and puts it together as someone would who edits it. */
#pragma once

#include "core/base/reader.h"
#include "core/store/link.h"

/* Each frame with its link. */
static inline slice_list pieces_of(struct arena *arena, struct slice file)
{
    slice_list pieces = {0};
    for (size_t link;
         (link = slice_find(file, LINK_SIGNATURE)) != NOT_FOUND && link + LINK_BYTES <= file.len;) {
        *list_push(arena, &pieces) = slice_head(file, link + LINK_BYTES);
        file = slice_from(file, link + LINK_BYTES);
    }
    return pieces;
}

/* The same frames under a new chain, which ends in a seal. */
static inline struct slice sealed_again(struct arena *arena, slice_list pieces)
{
    enum { FLAGS_AT = 12, REDACTED_FLAG = 2, CASES_AT = 32 };
    AUTO_BUFFER struct buffer file = {0};
    struct link last = {0};
    EACH (piece, pieces) {
        AUTO_BUFFER struct buffer frame = {0};
        buffer_add(&frame, slice_head(*piece, piece->len - LINK_BYTES));
        struct reader cases = reader_of(slice_from(*piece, frame.len + CASES_AT));
        last.redacted = piece->ptr[frame.len + FLAGS_AT] & REDACTED_FLAG;
        if (frame.len)
            last = link_append(&frame, &last, read_le(&cases, 8), piece == &pieces.items[pieces.count - 1]);
        buffer_add(&file, buffer_slice(&frame));
    }
    return buffer_move(&file, arena);
}
