/* Turns the HPACK blocks of one direction into messages. */
#pragma once

#include "core/base/buffer.h"
#include "core/wire/message.h"

enum { MAX_HPACK_TABLE_BYTES = 1024 * 1024 };

struct field_reader {
    struct nghttp2_hd_inflater *inflater; /* NULL once spoiled: any block may refer to any earlier one */
    struct arena arena;
    struct message *message; /* with pseudo-headers in their places, and cookie crumbs joined */
    bool malformed;          /* or past MAX_HEAD_BYTES */
    size_t decoded_bytes;
    struct buffer cookie;
};

void fields_init(struct field_reader *reader);
void fields_free(struct field_reader *reader);

/* Frees the last message, unless its arena was taken. */
void fields_begin(struct field_reader *reader, int64_t now_ns);
void fields_feed(struct field_reader *reader, struct slice fragment);
/* False if this block or an earlier one could not be decoded. */
bool fields_end(struct field_reader *reader);
void fields_spoil(struct field_reader *reader);
size_t fields_held_bytes(const struct field_reader *reader);
