#include "capture/stream/http2_fields.h"

#include "core/base/allowance.h"

#include <nghttp2/nghttp2.h>

enum { FIELD_OVERHEAD_BYTES = 32 };               /* RFC 7541, 4.1 */
enum { INFLATER_BYTES = 1536, TABLE_GROWTH = 6 }; /* nghttp2 takes 200 bytes for an entry that counts 33 */

void fields_init(struct field_reader *reader)
{
    *reader = (struct field_reader){0};
    /* Only the ceiling is raised. The sender's own updates set the size, so SETTINGS need not be followed. */
    if (nghttp2_hd_inflate_new(&reader->inflater) ||
        nghttp2_hd_inflate_change_table_size(reader->inflater, MAX_HPACK_TABLE_BYTES))
        abort(); /* out of memory */
}

void fields_spoil(struct field_reader *reader)
{
    if (reader->inflater)
        nghttp2_hd_inflate_del(TAKE(reader->inflater));
}

void fields_free(struct field_reader *reader)
{
    fields_spoil(reader);
    arena_free(&reader->arena);
    buffer_free(&reader->cookie);
}

void fields_begin(struct field_reader *reader, int64_t now_ns)
{
    arena_free(&reader->arena);
    reader->message = arena_new(&reader->arena, struct message);
    reader->message->started_ns = now_ns;
    reader->malformed = false;
    reader->decoded_bytes = 0;
}

static bool passes(int (*check)(const uint8_t *, size_t), struct slice text)
{
    return check((const uint8_t *)text.ptr, text.len);
}

static bool set_once(struct field_reader *r, struct slice *place, struct slice value)
{
    bool first = !place->ptr;
    *place = arena_copy(&r->arena, value);
    return first;
}

static bool take_pseudo_header(struct field_reader *r, struct slice name, struct slice value)
{
    struct message *m = r->message;
    if (slice_equal(name, S(":method")))
        return passes(nghttp2_check_method, value) && set_once(r, &m->method, value);
    if (slice_equal(name, S(":scheme")))
        return passes(nghttp2_check_method, value) && set_once(r, &m->scheme, value); /* any token */
    if (slice_equal(name, S(":authority")))
        return passes(nghttp2_check_authority, value) && set_once(r, &m->host, value);
    if (slice_equal(name, S(":path")))
        return passes(nghttp2_check_path, value) && set_once(r, &m->target, value);
    if (!slice_equal(name, S(":status")))
        return slice_equal(name, S(":protocol"));
    uint64_t status = 0;
    if (m->status || value.len != 3 || !slice_to_u64(value, &status) || status < 100)
        return false;
    m->status = (int)status;
    return true;
}

/* HPACK can carry any byte, but a line break must never reach a header that is sent again over HTTP/1. */
static bool take_field(struct field_reader *r, struct slice name, struct slice value)
{
    r->decoded_bytes += name.len + value.len + FIELD_OVERHEAD_BYTES;
    /* A byte of HPACK can stand for a long field, and one packet can hold hundreds of heads. */
    if (r->decoded_bytes > MAX_HEAD_BYTES || !allowance_covers(r->arena.held_bytes) ||
        !passes(nghttp2_check_header_name, name) || !passes(nghttp2_check_header_value, value))
        return false;
    if (name.ptr[0] == ':')
        return take_pseudo_header(r, name, value);
    if (slice_equal(name, S("cookie"))) { /* RFC 9113, 8.2.3 */
        buffer_add(&r->cookie, r->cookie.len ? S("; ") : S(""));
        buffer_add(&r->cookie, value);
    } else {
        message_add_header(&r->arena, r->message, arena_copy(&r->arena, name), arena_copy(&r->arena, value));
    }
    return true;
}

/* Even a malformed block is decoded to its end: later blocks index the entries that it adds. */
static void inflate(struct field_reader *r, struct slice fragment, bool last)
{
    while (r->inflater) {
        nghttp2_nv field;
        int flags = 0;
        ssize_t used = nghttp2_hd_inflate_hd2(r->inflater, &field, &flags, (const uint8_t *)fragment.ptr,
                                              fragment.len, last);
        if (used < 0) {
            fields_spoil(r);
            return;
        }
        if (!(flags & NGHTTP2_HD_INFLATE_EMIT))
            return;
        fragment = slice_from(fragment, (size_t)used);
        r->malformed = r->malformed || !take_field(r, slice_at(field.name, field.namelen),
                                                   slice_at(field.value, field.valuelen));
    }
}

void fields_feed(struct field_reader *reader, struct slice fragment)
{
    inflate(reader, fragment, false);
}

bool fields_end(struct field_reader *reader)
{
    inflate(reader, S(""), true);
    if (reader->cookie.len)
        message_add_header(&reader->arena, reader->message, S("cookie"),
                           buffer_move(&reader->cookie, &reader->arena));
    if (!reader->malformed)
        allowance_spend(reader->arena.held_bytes);
    if (reader->inflater)
        nghttp2_hd_inflate_end_headers(reader->inflater);
    return reader->inflater;
}

size_t fields_held_bytes(const struct field_reader *reader)
{
    size_t table = reader->inflater ? nghttp2_hd_inflate_get_dynamic_table_size(reader->inflater) : 0;
    return INFLATER_BYTES + TABLE_GROWTH * table + reader->arena.held_bytes + reader->cookie.capacity;
}
