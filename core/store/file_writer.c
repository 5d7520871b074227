/* One file, for a command that can be run again: a write that fails is the caller's failure. */
#include "core/store/chain.h"
#include "core/store/writer_kind.h"

#include <openssl/evp.h>

struct file_writer {
    struct store_writer base;
    struct chain *chain;
    struct slice key_id;
    struct frame_maker maker;
    struct frame unwritten; /* empty, except after a failure */
};

static void writer_free(struct file_writer *w, bool keep_file)
{
    chain_free(w->chain, keep_file);
    maker_free(&w->maker);
    frame_free(&w->unwritten);
    free(w);
}

static bool flush(struct store_writer *base, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    while (w->unwritten.bytes.len || w->maker.text.len) {
        if (w->unwritten.bytes.len == 0)
            maker_finish(&w->maker, &w->unwritten);
        if (!chain_add(w->chain, &w->unwritten, err))
            return false;
        frame_recycle(&w->unwritten);
    }
    return !w->chain->file.replaces || base->cases == 0 || output_file_commit(&w->chain->file, err);
}

static bool sync_file(struct store_writer *base, struct error *err)
{
    struct output_file *file = &((struct file_writer *)base)->chain->file;
    /* The kernel reports lost pages only once, so a second sync would succeed. */
    if (file->sync_failed)
        return fail(err, "%s may lack some of what was written to it", file->path);
    return output_file_commit(file, err);
}

/* Done before a record is added, so that a failure never leaves it unclear whether the record was taken. */
static bool make_room(struct file_writer *w, struct error *err)
{
    return !maker_is_full(&w->maker) || flush(&w->base, err);
}

static bool append(struct store_writer *base, const struct agent_case *c, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    return make_room(w, err) && (maker_add_case(&w->maker, c, w->key_id, err) ||
                                 fail_while(err, "cannot write to %s", w->chain->file.path));
}

static bool append_record(struct store_writer *base, struct slice json, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    if (!make_room(w, err))
        return false;
    maker_add_record(&w->maker, json);
    return true;
}

static bool tick(struct store_writer *base, int64_t now_ns, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    return (w->unwritten.bytes.len == 0 && !maker_is_due(&w->maker, now_ns)) || flush(base, err);
}

static bool seal(struct store_writer *base, struct error *err)
{
    struct file_writer *w = (struct file_writer *)base;
    bool sealed = flush(base, err) && chain_seal(w->chain, err);
    writer_free(w, sealed || w->chain->last_link.cases > 0);
    return sealed;
}

static void discard(struct store_writer *base)
{
    struct file_writer *w = (struct file_writer *)base;
    struct error ignored;
    EVP_PKEY_free(TAKE(w->chain->signing_key));
    if (base->cases > 0)
        (void)!seal(base, &ignored);
    else
        writer_free(w, false);
}

static const char *path(const struct store_writer *base)
{
    return ((const struct file_writer *)base)->chain->file.path;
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
    w->chain = chain_new(target->redacted, target->signing_key);
    w->key_id = arena_copy(&w->chain->file.arena, target->key_id);
    maker_add_header(&w->maker, target);
    if (output_file_open(&w->chain->file, target, err) && flush(&w->base, err))
        return &w->base;
    writer_free(w, false);
    return NULL;
}
