#include "core/store/compressor.h"

#include "core/store/repeats.h"

#include <assert.h>
#include <sys/mman.h>

enum {
    /* Records below this on average are single small exchanges, which share little but their form. */
    SMALL_RECORD_BYTES = 4096,
    /* Less text than this is compressed sooner than the index of repeats is cleared. */
    MIN_SEARCHED_BYTES = 32 * 1024,
    /* A frame starts with no history, so long ones are smaller; but a look-up decompresses a whole one. */
    LONG_FRAME_BYTES = 28 * 1024 * 1024,
    SHORT_FRAME_BYTES = 4 * 1024 * 1024,
    /* Under these, zstd is given the repeats: it then chooses its codes with care, and needs no tables. */
    ENCODING_LEVEL = 6,
    UNUSED_TABLE_LOG = 8,
};

enum method {
    METHOD_FASTEST, /* on small records it is also smaller than the next dozen levels */
    METHOD_REPEATS,
    METHOD_GENERAL,
};

struct compressor {
    ZSTD_CCtx *zstd;
    struct repeats repeats;
    enum method method;
    size_t records, followed_bytes;
};

struct compressor *compressor_new(void)
{
    struct compressor *c = must_alloc(sizeof(*c));
    c->zstd = ZSTD_createCCtx();
    if (!c->zstd)
        abort();
    return c;
}

/* ZSTD_compressSequences() may change between releases, so it is called only in the one that we were built
 * for. */
static bool zstd_takes_repeats(void)
{
    return ZSTD_versionNumber() == ZSTD_VERSION_NUMBER && ZSTD_VERSION_NUMBER >= 10504;
}

void compressor_follow(struct compressor *c, struct slice text)
{
    c->records++;
    c->followed_bytes = text.len;
    if (c->method == METHOD_FASTEST &&
        text.len >= max_size(c->records * SMALL_RECORD_BYTES, MIN_SEARCHED_BYTES))
        c->method = zstd_takes_repeats() ? METHOD_REPEATS : METHOD_GENERAL;
    if (c->method == METHOD_REPEATS && !repeats_search(&c->repeats, text))
        c->method = METHOD_GENERAL;
}

size_t compressor_frame_bytes(const struct compressor *c)
{
    return c->method == METHOD_FASTEST ? SHORT_FRAME_BYTES : LONG_FRAME_BYTES;
}

static size_t compress_by(struct compressor *c, enum method method, char *out, size_t room, struct slice text)
{
    ZSTD_CCtx_reset(c->zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_checksumFlag, 1);
    if (method == METHOD_FASTEST)
        ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_compressionLevel, 1);
    else
        ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_windowLog, REPEATS_WINDOW_LOG);
    if (method != METHOD_REPEATS)
        return ZSTD_compress2(c->zstd, out, room, text.ptr, text.len);
    ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_compressionLevel, ENCODING_LEVEL);
    ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_minMatch, ZSTD_MINMATCH_MIN);
    ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_hashLog, UNUSED_TABLE_LOG);
    ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_chainLog, UNUSED_TABLE_LOG);
    /* Or it would set aside a window's worth of memory that it never uses. */
    ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_stableInBuffer, 1);
    return ZSTD_compressSequences(c->zstd, out, room, c->repeats.found.items, c->repeats.found.count,
                                  text.ptr, text.len);
}

void compress_frame(struct compressor *c, struct buffer *out, struct slice text)
{
    if (c->followed_bytes < text.len)
        compressor_follow(c, text);
    size_t room = ZSTD_compressBound(text.len);
    char *frame = must_map(room);
    size_t len = compress_by(c, c->method, frame, room, text);
    if (ZSTD_isError(len))
        len = compress_by(c, METHOD_GENERAL, frame, room, text);
    assert(!ZSTD_isError(len)); /* with that much room, only a lack of memory can fail it */
    buffer_add(out, slice_at(frame, len));
    munmap(frame, room);
    repeats_reset(&c->repeats);
    *c = (struct compressor){c->zstd, c->repeats};
}

void compressor_free(struct compressor *c)
{
    if (!c)
        return;
    ZSTD_freeCCtx(c->zstd);
    repeats_free(&c->repeats);
    free(c);
}
