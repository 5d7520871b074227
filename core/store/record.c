#include "core/store/record.h"

#include "core/case/case_json.h"

#include <assert.h>

/* On agent traffic, level 8 is a fifth smaller than level 3, and still takes over 200 MB a second. */
enum { LEVEL = 8, WINDOW_LOG = 25 };

static bool is_readable(struct slice line)
{
    /* A value takes two bytes at least, so only a very long line can hold too many. */
    AUTO_ARENA struct arena scratch = {0};
    return line.len < MAX_RECORD_BYTES &&
           (line.len < 2 * JSON_MAX_VALUES || json_parse(&scratch, line, NULL));
}

bool record_write_case(struct buffer *out, const struct agent_case *c, struct slice header_key_id,
                       struct error *err)
{
    size_t start = out->len;
    case_write_json(out, c, header_key_id);
    if (!is_readable(slice_from(buffer_slice(out), start))) {
        out->len = start;
        error_set(err, "a case of %zu turns passes the limit of 512 MiB or 4 million JSON values",
                  c->turns.count);
        return fail_hint(err, "a shorter --settle ends conversations sooner");
    }
    buffer_add_byte(out, '\n');
    return true;
}

/* Each model request repeats the conversation so far, and each case the same prompt: hence the long window.
 */
ZSTD_CCtx *compressor_new(void)
{
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (!compressor)
        abort();
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_windowLog, WINDOW_LOG);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    return compressor;
}

void compress_frame(ZSTD_CCtx *compressor, struct buffer *out, struct slice text)
{
    size_t room = ZSTD_compressBound(text.len);
    size_t len = ZSTD_compress2(compressor, buffer_reserve(out, room), room, text.ptr, text.len);
    assert(!ZSTD_isError(len)); /* with that much room, only a lack of memory can fail it */
    out->len += len;
}
