#include "core/store/link.h"

#include "core/base/reader.h"
#include "core/store/io.h"

#include <assert.h>
#include <openssl/sha.h>

enum { FLAG_SEALS = 1, FLAG_REDACTED = 2 };

static void hash_of(struct slice bytes, uint8_t hash[HASH_BYTES])
{
    if (!SHA256((const uint8_t *)bytes.ptr, bytes.len, hash))
        abort();
}

static bool hashes_to(struct slice bytes, const uint8_t expected[HASH_BYTES])
{
    uint8_t hash[HASH_BYTES];
    hash_of(bytes, hash);
    return memcmp(hash, expected, HASH_BYTES) == 0;
}

struct link link_append(struct buffer *piece, const struct link *last, uint64_t cases, bool seals)
{
    assert(piece->len > 0 && piece->len <= MAX_FRAME_BYTES);
    struct link link = {seals, (uint32_t)piece->len, link_end(last),
                        cases, last->origin,         .redacted = last->redacted};
    hash_of(buffer_slice(piece), link.frame_hash);
    memcpy(link.previous, last->hash, HASH_BYTES);
    if (link.offset == 0)
        link.origin = read_le(&(struct reader){.rest = slice_at(link.frame_hash, HASH_BYTES)}, 8);

    buffer_add(piece, LINK_SIGNATURE);
    buffer_add_le(piece, (seals ? FLAG_SEALS : 0) | (link.redacted ? FLAG_REDACTED : 0), 4);
    buffer_add_le(piece, link.frame_len, 8);
    buffer_add_le(piece, link.offset, 8);
    buffer_add_le(piece, link.cases, 8);
    buffer_add_le(piece, link.origin, 8);
    buffer_add(piece, slice_at(link.frame_hash, HASH_BYTES));
    buffer_add(piece, slice_at(link.previous, HASH_BYTES));
    hash_of(slice_from(buffer_slice(piece), link.frame_len), link.hash);
    buffer_add(piece, slice_at(link.hash, HASH_BYTES));
    assert(piece->len == (size_t)link.frame_len + LINK_BYTES);
    return link;
}

bool link_parse(struct slice bytes, struct link *link)
{
    if (bytes.len < LINK_BYTES || !slice_starts_with(bytes, LINK_SIGNATURE))
        return false;
    struct reader r = reader_of(slice_from(bytes, LINK_SIGNATURE.len));
    uint64_t flags = read_le(&r, 4);
    link->seals = flags & FLAG_SEALS;
    link->redacted = flags & FLAG_REDACTED;
    uint64_t frame_len = read_le(&r, 8);
    link->frame_len = (uint32_t)frame_len;
    link->offset = read_le(&r, 8);
    link->cases = read_le(&r, 8);
    link->origin = read_le(&r, 8);
    memcpy(link->frame_hash, r.rest.ptr, HASH_BYTES);
    memcpy(link->previous, r.rest.ptr + HASH_BYTES, HASH_BYTES);
    memcpy(link->hash, r.rest.ptr + 2 * HASH_BYTES, HASH_BYTES);
    return frame_len > 0 && frame_len <= MAX_FRAME_BYTES && link->offset <= INT64_MAX &&
           hashes_to(slice_head(bytes, LINK_BYTES - HASH_BYTES), link->hash);
}

bool link_vouches_for(const struct link *link, struct slice frame)
{
    return frame.len == link->frame_len && hashes_to(frame, link->frame_hash);
}
