#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/store/compressor.h"
#include "core/store/index.h"
#include "core/store/io.h"
#include "core/store/output_file.h"
#include "core/store/record.h"
#include "core/store/signature.h"
#include "core/store/writer_kind.h"

#include <openssl/evp.h>

#define MAX_WAIT_NS (500 * NS_PER_MS)

struct file_writer {
    struct store_writer base;
    struct output_file file;
    struct slice key_id;
    struct compressor *compressor;
    struct buffer text, ids; /* of the next frame */
    int64_t due_ns;          /* when that must be written; 0 until a tick has seen it */
    struct buffer groups;    /* of the next part of the index */
    struct extent last_index_part;
    struct buffer piece; /* a frame and its link, on their way out */
    struct link last_link;
    EVP_PKEY *signing_key; /* or NULL */
    struct digest so_far;  /* for its signature */
};

static void writer_free(struct file_writer *w, bool keep_file)
{
    output_file_close(&w->file, keep_file);
    compressor_free(w->compressor);
    buffer_free(&w->text);
    buffer_free(&w->ids);
    buffer_free(&w->groups);
    buffer_free(&w->piece);
    EVP_PKEY_free(w->signing_key);
    digest_free(&w->so_far);
    free(w);
}

static bool write_piece(struct file_writer *w, bool seals, struct error *err)
{
    struct link link = link_append(&w->piece, &w->last_link, w->base.cases, seals);
    bool written = output_file_append(&w->file, buffer_slice(&w->piece), err);
    if (written && w->signing_key)
        digest_add(&w->so_far, buffer_slice(&w->piece));
    buffer_recycle(&w->piece);
    if (written)
        w->last_link = link;
    return written;
}

static struct extent last_frame(const struct file_writer *w)
{
    return (struct extent){w->last_link.offset, w->last_link.frame_len};
}

static bool write_text_frame(struct file_writer *w, struct error *err)
{
    compress_frame(w->compressor, &w->piece, buffer_slice(&w->text));
    if (!write_piece(w, false, err))
        return false;
    if (w->ids.len)
        index_add_group(&w->groups, last_frame(w), buffer_slice(&w->ids));
    buffer_recycle(&w->text);
    w->ids.len = 0;
    w->due_ns = 0;
    return true;
}

static bool write_index_part(struct file_writer *w, bool seals, struct error *err)
{
    index_write_part(&w->piece, w->last_index_part, buffer_slice(&w->groups));
    if (!write_piece(w, seals, err))
        return false;
    w->last_index_part = last_frame(w);
    w->groups.len = 0;
    return true;
}

static bool flush(struct store_writer *base, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    if (w->text.len && !write_text_frame(w, err))
        return false;
    if (w->groups.len >= INDEX_PART_BYTES && !write_index_part(w, false, err))
        return false;
    return !w->file.replaces || w->base.cases == 0 || output_file_commit(&w->file, err);
}

static bool sync_file(struct store_writer *base, struct error *err)
{
    return output_file_commit(&((struct file_writer *)base)->file, err);
}

/* Done before a record is added, so that a failure never leaves it unclear whether the record was taken. */
static bool make_room(struct file_writer *w, struct error *err)
{
    size_t frame_bytes = compressor_frame_bytes(w->compressor);
    if (w->text.len >= frame_bytes)
        return flush(&w->base, err);
    if (w->text.len >= HUGE_PAGE_BYTES / 4 && w->text.capacity < frame_bytes)
        buffer_reserve_huge(&w->text, frame_bytes + HUGE_PAGE_BYTES - w->text.len);
    return true;
}

static bool append(struct store_writer *base, const struct agent_case *c, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    if (!make_room(w, err))
        return false;
    if (!record_write_case(&w->text, c, w->key_id, err))
        return fail_while(err, "cannot write to %s", w->file.path);
    compressor_follow(w->compressor, buffer_slice(&w->text));
    index_add_id(&w->ids, c->id);
    return true;
}

static bool append_record(struct store_writer *base, struct slice json, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    if (!make_room(w, err))
        return false;
    buffer_add(&w->text, json);
    buffer_add_byte(&w->text, '\n');
    return true;
}

static bool tick(struct store_writer *base, int64_t now_ns, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    if (w->text.len == 0)
        return true;
    if (w->due_ns == 0)
        w->due_ns = now_ns + MAX_WAIT_NS;
    return now_ns < w->due_ns || flush(&w->base, err);
}

static bool write_signed_tail(struct file_writer *w, struct error *err)
{
    uint8_t hash[HASH_BYTES];
    struct signature signature;
    digest_finish(&w->so_far, hash);
    if (!signature_make(w->signing_key, hash, &signature))
        return fail(err, "cannot sign %s: OpenSSL refused to use the key", w->file.path);
    signature_write_tail(&w->piece, &signature, &w->last_link);
    return output_file_append(&w->file, buffer_slice(&w->piece), err);
}

static bool seal(struct store_writer *base, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    bool sealed = flush(&w->base, err) && write_index_part(w, !w->signing_key, err) &&
                  (!w->signing_key || write_signed_tail(w, err)) && output_file_commit(&w->file, err);
    writer_free(w, sealed || w->last_link.cases > 0);
    return sealed;
}

static void discard(struct store_writer *base)
{
    struct file_writer *w = (struct file_writer *)base;
    struct error ignored;
    EVP_PKEY_free(TAKE(w->signing_key));
    if (base->cases > 0)
        (void)!seal(base, &ignored);
    else
        writer_free(w, false);
}

static const char *path(const struct store_writer *base)
{
    return ((const struct file_writer *)base)->file.path;
}

/* Header and provenance have their own frame, so that a look-up need not decompress cases to read them. */
static bool write_header(struct file_writer *w, struct slice provenance, struct error *err)
{
    buffer_printf(&w->text, "{\"type\":\"header\",\"format\":%d,\"redacted\":%s", FIXTURE_FORMAT,
                  w->base.redacted ? "true" : "false");
    if (w->key_id.len) {
        json_write_key(&w->text, "key_id");
        json_write_string(&w->text, w->key_id);
    }
    buffer_add(&w->text, S("}\n"));
    return (provenance.len == 0 || append_record(&w->base, provenance, err)) && write_text_frame(w, err);
}

struct store_writer *file_writer_new(const struct store_target *target, struct error *err)
{
    static const struct writer_kind kind = {.append = append,
                                            .append_record = append_record,
                                            .tick = tick,
                                            .flush = flush,
                                            .sync = sync_file,
                                            .close = seal,
                                            .discard = discard,
                                            .path = path};
    struct file_writer *w = must_alloc(sizeof(*w));
    w->base = (struct store_writer){&kind, .redacted = target->redacted};
    w->key_id = arena_copy(&w->file.arena, target->key_id);
    w->compressor = compressor_new();
    if (target->signing_key && EVP_PKEY_up_ref(target->signing_key) != 1)
        abort();
    w->signing_key = target->signing_key;
    if (output_file_open(&w->file, target, err) && write_header(w, target->provenance, err))
        return &w->base;
    writer_free(w, false);
    return NULL;
}
