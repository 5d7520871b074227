#include "core/store/chain.h"

#include "core/store/signature.h"

#include <openssl/evp.h>

/* Besides the index. Compressed, the accounts of all stages take under 4 KiB. */
enum { CLOSING_BYTES = 32 * 1024 };

struct chain *chain_new(bool redacted, EVP_PKEY *signing_key)
{
    struct chain *c = must_alloc(sizeof(*c));
    c->file.fd = -1;
    c->last_link.redacted = redacted;
    if (signing_key && EVP_PKEY_up_ref(signing_key) != 1)
        abort();
    c->signing_key = signing_key;
    return c;
}

static bool write_piece(struct chain *c, struct frame *frame, bool seals, struct error *err)
{
    struct link link = link_append(&frame->bytes, &c->last_link, c->last_link.cases + frame->cases, seals);
    struct slice piece = buffer_slice(&frame->bytes);
    frame->bytes.len = link.frame_len;
    size_t room = piece.len + c->groups.len + frame->ids.len + CLOSING_BYTES;
    if ((c->keeps_room && !output_file_reserve(&c->file, room, err)) ||
        !output_file_append(&c->file, piece, err))
        return false;
    if (c->signing_key)
        digest_add(&c->so_far, piece);
    c->last_link = link;
    return true;
}

static struct extent last_frame(const struct chain *c)
{
    return (struct extent){c->last_link.offset, c->last_link.frame_len};
}

static bool write_index_part(struct chain *c, bool seals, struct error *err)
{
    AUTO(frame_free) struct frame part = {0};
    index_write_part(&part.bytes, c->last_index_part, buffer_slice(&c->groups));
    if (!write_piece(c, &part, seals, err))
        return false;
    c->last_index_part = last_frame(c);
    c->groups.len = 0;
    return true;
}

bool chain_add(struct chain *c, struct frame *frame, struct error *err)
{
    if (c->groups.len >= INDEX_PART_BYTES && !write_index_part(c, false, err))
        return false;
    if (!write_piece(c, frame, false, err))
        return false;
    if (frame->ids.len)
        index_add_group(&c->groups, last_frame(c), buffer_slice(&frame->ids));
    return true;
}

static bool write_signed_tail(struct chain *c, struct error *err)
{
    AUTO_BUFFER struct buffer tail = {0};
    uint8_t hash[HASH_BYTES];
    struct signature signature;
    digest_finish(&c->so_far, hash);
    if (!signature_make(c->signing_key, hash, &signature))
        return fail(err, "cannot sign %s: OpenSSL refused to use the key", c->file.path);
    signature_write_tail(&tail, &signature, &c->last_link);
    return output_file_append(&c->file, buffer_slice(&tail), err);
}

bool chain_seal(struct chain *c, struct error *err)
{
    c->keeps_room = false;
    return write_index_part(c, !c->signing_key, err) && (!c->signing_key || write_signed_tail(c, err)) &&
           output_file_commit(&c->file, err);
}

void chain_free(struct chain *c, bool keep_file)
{
    if (!c)
        return;
    output_file_close(&c->file, keep_file);
    buffer_free(&c->groups);
    EVP_PKEY_free(c->signing_key);
    digest_free(&c->so_far);
    free(c);
}
