#include "capture/source/unpack.h"

#define ZLIB_CONST
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

enum { MAX_WINDOW_LOG = 30, GZIP_WINDOW_BITS = MAX_WBITS + 16 };

enum step { STEP_WITHIN, STEP_AT_BOUNDARY, STEP_FAILED };

/* A step moves `pos` in both. Each format borrows zstd's types for that. */
struct format {
    struct slice magic;
    const char *name;
    enum step (*step)(struct unpacker *u, ZSTD_inBuffer *in, ZSTD_outBuffer *out); /* NULL if not read */
};

struct unpacker {
    const struct format *format;
    bool within; /* a member, frame or stream has begun and not ended */
    z_stream gzip;
    ZSTD_DCtx *zstd;
    lzma_stream xz;
};

static enum step step_gzip(struct unpacker *u, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
    z_stream *z = &u->gzip;
    if (!u->within && (z->state ? inflateReset(z) : inflateInit2(z, GZIP_WINDOW_BITS)) != Z_OK)
        return STEP_FAILED;
    z->next_in = in->src;
    z->avail_in = (uInt)in->size;
    z->next_out = out->dst;
    z->avail_out = (uInt)out->size;
    int status = inflate(z, Z_NO_FLUSH);
    in->pos = in->size - z->avail_in;
    out->pos = out->size - z->avail_out;
    if (status == Z_STREAM_END)
        return STEP_AT_BOUNDARY;
    return status == Z_OK || status == Z_BUF_ERROR ? STEP_WITHIN : STEP_FAILED;
}

static enum step step_zstd(struct unpacker *u, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
    if (!u->zstd) {
        u->zstd = ZSTD_createDCtx();
        if (!u->zstd)
            abort();
        ZSTD_DCtx_setParameter(u->zstd, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    }
    size_t wanted = ZSTD_decompressStream(u->zstd, out, in);
    return ZSTD_isError(wanted) ? STEP_FAILED : wanted ? STEP_WITHIN : STEP_AT_BOUNDARY;
}

static enum step step_xz(struct unpacker *u, ZSTD_inBuffer *in, ZSTD_outBuffer *out)
{
    lzma_stream *x = &u->xz;
    if (!u->within && lzma_stream_decoder(x, UINT64_C(1) << MAX_WINDOW_LOG, 0) != LZMA_OK)
        return STEP_FAILED;
    x->next_in = in->src;
    x->avail_in = in->size;
    x->next_out = out->dst;
    x->avail_out = out->size;
    lzma_ret status = lzma_code(x, LZMA_RUN);
    in->pos = in->size - x->avail_in;
    out->pos = out->size - x->avail_out;
    if (status == LZMA_STREAM_END)
        return STEP_AT_BOUNDARY;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? STEP_WITHIN : STEP_FAILED;
}

static const struct format formats[] = {
    {S_INIT("\x1f\x8b"), "gzip", step_gzip},
    {S_INIT("\x28\xb5\x2f\xfd"), "zstd", step_zstd},
    {S_INIT("\x50\x2a\x4d\x18"), "zstd", step_zstd}, /* pzstd starts with a skippable frame */
    {S_INIT("\xfd\x37zXZ\0"), "xz", step_xz},
    {S_INIT("\x04\x22\x4d\x18"), "lz4", NULL},
    {S_INIT("BZh"), "bzip2", NULL},
};

bool unpacker_for(struct slice first_bytes, struct unpacker **unpacker, struct error *err)
{
    *unpacker = NULL;
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (!slice_starts_with(first_bytes, format->magic))
            continue;
        if (!format->step) {
            error_set(err, "it is compressed with %s, and only gzip, zstd and xz are read", format->name);
            return fail_hint(err, "unpack it on the way in: %s -dc FILE | understudy capture -r - ...",
                             format->name);
        }
        *unpacker = must_alloc(sizeof(**unpacker));
        (*unpacker)->format = format;
        break;
    }
    return true;
}

void unpacker_free(struct unpacker *u)
{
    if (!u)
        return;
    inflateEnd(&u->gzip);
    ZSTD_freeDCtx(u->zstd);
    lzma_end(&u->xz);
    free(u);
}

bool unpack(struct unpacker *u, struct slice *packed, struct buffer *out, size_t room, struct error *err)
{
    /* Zeros may pad the space between streams, or after the last. */
    while (!u->within && slice_skip(packed, S("\0")))
        continue;
    if (!u->within && !packed->len)
        return true;
    ZSTD_inBuffer from = {packed->ptr, packed->len, 0};
    ZSTD_outBuffer to = {buffer_reserve(out, room), room, 0};
    enum step step = u->format->step(u, &from, &to);
    *packed = slice_from(*packed, from.pos);
    out->len += to.pos;
    u->within = step != STEP_AT_BOUNDARY;
    if (step != STEP_FAILED)
        return true;
    error_set(err, "its %s data is damaged, or needs over 1 GiB to unpack", u->format->name);
    return fail_hint(err, "test it with `%s -t`, and copy it again", u->format->name);
}

bool unpacker_check_end(const struct unpacker *u, struct error *err)
{
    if (!u->within)
        return true;
    error_set(err, "its %s data is truncated", u->format->name);
    return fail_hint(err, "copy the file again, or let the program that writes it finish");
}
