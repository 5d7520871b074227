#include "replay/parcel.h"

#include "core/case/case_json.h"

#include <stdatomic.h>
#include <zstd.h>

enum { FASTEST_LEVEL = 1 };

struct parcel {
    atomic_size_t shares;
    bool redacted;
    const struct field_filter *ignores;
    size_t json_bytes, packed_bytes;
    char packed[];
};

struct parcel *parcel_of(const struct agent_case *c)
{
    AUTO_BUFFER struct buffer json = {0};
    case_write_json(&json, c, S(""));
    size_t room = ZSTD_compressBound(json.len);
    AUTO_FREE char *packed = must_realloc(NULL, room);
    size_t len = ZSTD_compress(packed, room, json.ptr, json.len, FASTEST_LEVEL);
    if (ZSTD_isError(len))
        abort(); /* with that much room, only for want of memory */
    struct parcel *p = must_realloc(NULL, sizeof(*p) + len);
    *p = (struct parcel){1, c->redacted, c->ignores, json.len, len};
    memcpy(p->packed, packed, len);
    return p;
}

struct parcel *parcel_share(struct parcel *p)
{
    p->shares++;
    return p;
}

void parcel_release(struct parcel *p)
{
    if (p && --p->shares == 0)
        free(p);
}

void parcel_release_pointed_to(struct parcel **p)
{
    parcel_release(*p);
}

size_t parcel_bytes(const struct parcel *p)
{
    return sizeof(*p) + p->packed_bytes;
}

struct agent_case *parcel_open(const struct parcel *p, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    char *json = arena_bytes(&scratch, p->json_bytes);
    if (ZSTD_decompress(json, p->json_bytes, p->packed, p->packed_bytes) != p->json_bytes)
        abort();
    const struct json *record = json_parse(&scratch, slice_at(json, p->json_bytes), err);
    struct agent_case *c = record ? case_from_json(record, err) : NULL;
    if (c) {
        c->redacted = p->redacted;
        c->ignores = p->ignores;
    }
    return c;
}
