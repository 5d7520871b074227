#include "core/store/spool.h"

#include "core/case/case_json.h"

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <zstd.h>

enum { SMALL_CASE_BYTES = 4096 };

struct spool {
    FILE *file;
    uint64_t size;
    ZSTD_CCtx *compressor;
    struct buffer json, stored;
};

struct spool *spool_open(const char *folder, struct error *err)
{
    AUTO_BUFFER struct buffer path = {0};
    buffer_printf(&path, "%s/understudy-XXXXXX%c", folder, '\0');
    int fd = mkostemp(path.ptr, O_CLOEXEC);
    if (fd < 0) {
        error_set_errno(err, "cannot make a temporary file in %s", folder);
        error_hint(err, "set TMPDIR to a folder that you may write to");
        return NULL;
    }
    unlink(path.ptr);
    struct spool *s = must_alloc(sizeof(*s));
    *s = (struct spool){.file = fdopen(fd, "w+"), .compressor = ZSTD_createCCtx()};
    if (!s->file || !s->compressor)
        abort();
    return s;
}

void spool_close(struct spool *s)
{
    if (!s)
        return;
    fclose(s->file);
    ZSTD_freeCCtx(s->compressor);
    buffer_free(&s->json);
    buffer_free(&s->stored);
    free(s);
}

bool spool_put(struct spool *s, const struct agent_case *c, struct spool_ticket *ticket, struct error *err)
{
    assert(c->redacted);
    s->json.len = 0;
    case_write_json(&s->json, c, S(""));
    /* Level -1 builds no Huffman table, which takes a small case longer than all else. */
    int level = s->json.len < SMALL_CASE_BYTES ? -1 : 1;
    size_t room = ZSTD_compressBound(s->json.len);
    size_t len = ZSTD_compressCCtx(s->compressor, buffer_reserve(&s->stored, room), room, s->json.ptr,
                                   s->json.len, level);
    if (ZSTD_isError(len))
        return fail(err, "cannot compress a case: %s", ZSTD_getErrorName(len));
    if (fseeko(s->file, (off_t)s->size, SEEK_SET) != 0 || fwrite(s->stored.ptr, 1, len, s->file) != len ||
        fflush(s->file) != 0) {
        error_set_errno(err, "cannot write a temporary file");
        return fail_hint(err, "set TMPDIR to a folder with room for a few times the inputs");
    }
    *ticket = (struct spool_ticket){s->size, len, s->json.len};
    s->size += len;
    return true;
}

struct agent_case *spool_get(struct spool *s, struct spool_ticket ticket, struct error *err)
{
    s->json.len = 0;
    char *stored = buffer_reserve(&s->stored, ticket.stored_bytes);
    char *json = buffer_reserve(&s->json, ticket.json_bytes);
    if (fseeko(s->file, (off_t)ticket.offset, SEEK_SET) != 0 ||
        fread(stored, 1, ticket.stored_bytes, s->file) != ticket.stored_bytes ||
        ZSTD_decompress(json, ticket.json_bytes, stored, ticket.stored_bytes) != ticket.json_bytes) {
        error_set(err, "cannot read a case back from a temporary file");
        err->machine = true;
        return NULL;
    }
    AUTO_ARENA struct arena arena = {0};
    const struct json *record = json_parse(&arena, slice_at(json, ticket.json_bytes), err);
    struct agent_case *c = record ? case_from_json(record, err) : NULL;
    if (c)
        c->redacted = true;
    return c;
}
