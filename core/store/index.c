#include "core/store/index.h"

#include "core/base/reader.h"
#include "core/store/io.h"

#include <sys/stat.h>
#include <xxhash.h>

#define INDEX_MAGIC S("\x5d\x2a\x4d\x18")
#define INDEX_TAG S("USIX")

enum { EXTENT_BYTES = 12, CHECKSUM_BYTES = 8, MAX_PART_BYTES = 2 * FRAME_TEXT_BYTES };

static void add_extent(struct buffer *out, struct extent extent)
{
    buffer_add_le(out, extent.offset, 8);
    buffer_add_le(out, extent.len, 4);
}

static struct extent read_extent(struct reader *r)
{
    uint64_t offset = read_le(r, 8);
    return (struct extent){offset, (uint32_t)read_le(r, 4)};
}

void index_add_id(struct buffer *ids, struct slice id)
{
    id = slice_head(id, MAX_INDEXED_ID_BYTES);
    buffer_add_le(ids, id.len, 1);
    buffer_add(ids, id);
}

void index_add_group(struct buffer *groups, struct extent frame, struct slice ids)
{
    add_extent(groups, frame);
    buffer_add_le(groups, ids.len, 4);
    buffer_add(groups, ids);
}

/* Its link vouches for a part too, but SHA-256 over a million ids would take longer than the search. */
void index_write_part(struct buffer *out, struct extent previous, struct slice groups)
{
    size_t start = out->len;
    buffer_add(out, INDEX_MAGIC);
    buffer_add_le(out, INDEX_TAG.len + EXTENT_BYTES + groups.len + CHECKSUM_BYTES, 4);
    buffer_add(out, INDEX_TAG);
    add_extent(out, previous);
    buffer_add(out, groups);
    buffer_add_le(out, XXH3_64bits(out->ptr + start, out->len - start), CHECKSUM_BYTES);
}

bool index_read_seal(int fd, struct link *seal)
{
    struct stat info;
    AUTO_BUFFER struct buffer tail = {0};
    return fstat(fd, &info) == 0 && S_ISREG(info.st_mode) && info.st_size >= LINK_BYTES &&
           read_exactly(fd, (uint64_t)info.st_size - LINK_BYTES, LINK_BYTES, &tail) &&
           link_parse(buffer_slice(&tail), seal) && seal->seals && link_end(seal) == (uint64_t)info.st_size;
}

static bool open_part(struct slice part, struct reader *content)
{
    if (part.len < CHECKSUM_BYTES)
        return false;
    struct reader checksum = reader_of(slice_from(part, part.len - CHECKSUM_BYTES));
    *content = reader_of(slice_head(part, part.len - CHECKSUM_BYTES));
    return read_le(&checksum, CHECKSUM_BYTES) == XXH3_64bits(content->rest.ptr, content->rest.len) &&
           slice_starts_with(read_bytes(content, 8), INDEX_MAGIC) &&
           slice_equal(read_bytes(content, INDEX_TAG.len), INDEX_TAG);
}

static bool search_groups(struct reader *groups, struct slice prefix, index_visitor *visit, void *user)
{
    while (groups->rest.len) {
        struct extent frame = read_extent(groups);
        struct reader ids = reader_of(read_bytes(groups, read_le(groups, 4)));
        while (ids.rest.len) {
            struct slice id = read_bytes(&ids, read_u8(&ids));
            if ((id.len && prefix.len && id.ptr[0] != prefix.ptr[0]) || !slice_starts_with(id, prefix))
                continue;
            if (id.len == MAX_INDEXED_ID_BYTES)
                return false; /* it may have been cut */
            visit(user, id, frame);
        }
        if (ids.failed)
            return false;
    }
    return !groups->failed;
}

bool index_search(int fd, struct slice prefix, index_visitor *visit, void *user)
{
    struct link seal;
    if (prefix.len >= MAX_INDEXED_ID_BYTES || !index_read_seal(fd, &seal))
        return false;
    AUTO_BUFFER struct buffer bytes = {0};
    for (struct extent part = {seal.offset, seal.frame_len}; part.len;) {
        struct reader content;
        if (part.len > MAX_PART_BYTES || !read_exactly(fd, part.offset, part.len, &bytes) ||
            !open_part(buffer_slice(&bytes), &content))
            return false;
        struct extent previous = read_extent(&content);
        if (previous.offset >= part.offset || previous.len > part.offset - previous.offset ||
            !search_groups(&content, prefix, visit, user))
            return false;
        part = previous;
    }
    return true;
}
