#include "core/store/frames.h"

#include "core/store/io.h"

#include <inttypes.h>
#include <zstd_errors.h>

#define ZSTD_FRAME_MAGIC S("\x28\xb5\x2f\xfd")

enum {
    MAGIC_BYTES = 4,
    TEXT_CHUNK_BYTES = 128 * 1024,
    /* Outside a chain, a frame longer than this is taken to have no link, and is streamed. */
    MAX_UNCHAINED_LOOKAHEAD = 16 * 1024 * 1024,
    /* Each costs a look ahead, so a file made of nothing else would take quadratic time. */
    MAX_BAD_FRAMES = 1000,
};

static const char restore_hint[] =
    "the cases in sound frames were read; restore the file from a copy for the rest";

static bool is_skippable(struct slice bytes)
{
    return slice_starts_with(slice_from(bytes, 1), S("\x2a\x4d\x18")) && (bytes.ptr[0] & 0xF0) == 0x50;
}

bool starts_like_frame(struct slice bytes)
{
    return slice_starts_with(bytes, ZSTD_FRAME_MAGIC) || is_skippable(bytes);
}

/* The same, for what may be only a part of the magic. */
static bool could_start_frame(struct slice bytes)
{
    char skippable[MAGIC_BYTES] = {0x50, 0x2a, 0x4d, 0x18};
    memcpy(skippable, bytes.ptr, min_size(bytes.len, MAGIC_BYTES));
    return slice_starts_with(ZSTD_FRAME_MAGIC, slice_head(bytes, MAGIC_BYTES)) ||
           is_skippable(slice_at(skippable, MAGIC_BYTES));
}

/* All up to the next sound frame is one damaged place. */
static void note(struct frames *f, const char *what, const char *why, const char *hint)
{
    if (f->lost)
        return;
    f->lost = true;
    struct error damage;
    error_set(&damage, "%s %s at byte %" PRIu64 ": %s", f->name, what, f->frame_offset, why);
    error_hint(&damage, "%s", hint);
    note_damage(f->findings, &damage);
}

static void note_cut(struct frames *f, const char *why)
{
    if (f->live || f->in->failure || f->lost)
        return;
    f->findings->tally.cut_tails++;
    note(f, "is truncated", why,
         "the cases before the cut were read. Either its writer was killed, or a copy stopped early: if "
         "so, copy it again");
}

static void skip_to_next_frame(struct input *in)
{
    for (struct slice ahead; (ahead = input_peek(in, MAGIC_BYTES)).len;) {
        if (starts_like_frame(ahead))
            return;
        input_take(in, 1);
    }
}

static enum text_event skip_damage(struct frames *f, const char *why, const char *hint)
{
    note(f, "is damaged", why, hint);
    f->decompressing = false;
    if (f->in->offset == f->frame_offset)
        input_take(f->in, min_size(input_peek(f->in, 1).len, 1));
    skip_to_next_frame(f->in);
    if (++f->bad_frames < MAX_BAD_FRAMES)
        return TEXT_BREAK;
    f->lost = false;
    note(f, "was given up", "it has a thousand damaged frames", "restore the file from a copy");
    input_take(f->in, input_peek(f->in, 0).len);
    f->in->ended = f->given_up = true;
    return TEXT_BREAK;
}

static enum text_event skip_undecodable(struct frames *f, size_t code)
{
    if (ZSTD_getErrorCode(code) == ZSTD_error_frameParameter_windowTooLarge)
        return skip_damage(f, "a frame needs a window of more than 128 MiB",
                           "if it was made with --long, unpack it with 'zstd -d --long=31' first");
    return skip_damage(f, ZSTD_getErrorName(code),
                       "cases read from this frame may be wrong or missing; restore the file from a copy");
}

/* Given room for a whole frame, zstd needs no window of its own, whose page faults are most of a look-up. */
static size_t reserve_text(const struct frames *f, struct slice ahead, struct buffer *text)
{
    bool starts = f->wanted.count && f->vouched && f->in->offset == f->frame_offset;
    unsigned long long len = starts ? ZSTD_getFrameContentSize(ahead.ptr, ahead.len) : 0;
    size_t room = len > TEXT_CHUNK_BYTES && len <= 2 * FRAME_TEXT_BYTES ? (size_t)len : TEXT_CHUNK_BYTES;
    buffer_reserve_huge(text, room);
    return room;
}

static enum text_event decompress_some(struct frames *f, struct buffer *text)
{
    struct slice ahead = input_peek(f->in, 1);
    ZSTD_inBuffer from = {ahead.ptr, ahead.len, 0};
    size_t room = reserve_text(f, ahead, text);
    ZSTD_outBuffer to = {text->ptr + text->len, room, 0};
    size_t result = ZSTD_decompressStream(f->decompressor, &to, &from);
    if (ZSTD_isError(result))
        return skip_undecodable(f, result);
    input_take(f->in, from.pos);
    text->len += to.pos;
    if (result == 0) {
        f->decompressing = false;
        if (f->vouched)
            input_take(f->in, min_size(input_peek(f->in, LINK_BYTES).len, LINK_BYTES));
        else if (!f->chained)
            f->lost = false;
    } else if (ahead.len == 0 && to.pos == 0) {
        f->decompressing = false;
        note_cut(f, "the frame that starts there is incomplete");
        return TEXT_BREAK;
    }
    return TEXT_MORE;
}

static enum text_event start_decompressing(struct frames *f, bool vouched)
{
    if (!f->decompressor && !(f->decompressor = ZSTD_createDCtx()))
        abort();
    ZSTD_DCtx_reset(f->decompressor, ZSTD_reset_session_only);
    f->decompressing = true;
    f->vouched = vouched;
    return TEXT_MORE;
}

static void check_chain(struct frames *f, const struct link *link)
{
    if (f->wanted.count) {
        if (link->offset != f->frame_offset)
            note(f, "has a broken hash chain", "frames were reordered", restore_hint);
    } else if (link->offset == 0) {
        if (f->chained)
            note(f, "is truncated", "a fixture starts there, and the one before has no seal", restore_hint);
    } else if (!f->chained || memcmp(link->previous, f->last_link.hash, HASH_BYTES) != 0) {
        note(f, "has a broken hash chain", "frames were removed, added, replaced or reordered there",
             "every frame present was read, but the file is not as it was written; restore it from a copy");
    }
}

static void note_signer(struct store_tally *tally, const struct signature *signature)
{
    tally->signed_fixtures++;
    memcpy(tally->last_signer, signature->public_key, PUBLIC_KEY_BYTES);
}

/* `piece` is a frame and its link. */
static void check_signature(struct frames *f, struct slice piece, const struct link *link)
{
    static const char hint[] = "it was edited and sealed again: do not rely on it";
    if (link->offset == 0) {
        digest_free(&f->so_far);
        f->is_signed = false;
    }
    if (f->is_signed) {
        f->is_signed = false;
        if (memcmp(link->hash, f->signed_seal.hash, HASH_BYTES) == 0)
            note_signer(&f->findings->tally, &f->signature);
        else
            note(f, "was changed after it was signed", "what follows the signature is not its seal", hint);
    } else if (signature_parse(slice_head(piece, link->frame_len), &f->signature)) {
        AUTO_BUFFER struct buffer tail = {0};
        uint8_t hash[HASH_BYTES];
        digest_finish(&f->so_far, hash);
        f->signed_seal = signature_write_tail(&tail, &f->signature, &f->last_link);
        f->is_signed = signature_holds(&f->signature, hash);
        /* Other damage is reason enough for it to fail. */
        if (!f->is_signed && f->findings->tally.damaged_places == f->damage_before_fixture)
            note(f, "has a false signature", "it does not fit the bytes before it", hint);
    } else {
        digest_add(&f->so_far, piece);
    }
}

static enum text_event start_linked_frame(struct frames *f, struct slice piece, const struct link *link)
{
    check_chain(f, link);
    if (link->offset == 0)
        f->damage_before_fixture = f->findings->tally.damaged_places;
    if (f->wanted.count == 0)
        check_signature(f, piece, link);
    if (link->offset == 0 || link->origin != f->last_link.origin)
        f->fixture++;
    f->last_link = *link;
    f->chained = !link->seals;
    f->lost = false;
    f->findings->tally.frames++;
    if (link->seals) {
        f->findings->tally.sealed_fixtures++;
        memcpy(f->findings->tally.last_seal, link->hash, HASH_BYTES);
    }
    if (!is_skippable(piece))
        return start_decompressing(f, true);
    input_take(f->in, piece.len);
    return TEXT_MORE;
}

/* Looks ahead to the end of the next frame. Returns its length, or 0 if that is not in sight. */
static size_t measure_frame(struct frames *f)
{
    size_t limit = f->chained ? MAX_FRAME_BYTES : MAX_UNCHAINED_LOOKAHEAD;
    for (struct slice ahead = input_peek(f->in, MAGIC_BYTES); starts_like_frame(ahead);) {
        size_t len = ZSTD_findFrameCompressedSize(ahead.ptr, ahead.len);
        if (!ZSTD_isError(len))
            return len;
        if (ZSTD_getErrorCode(len) != ZSTD_error_srcSize_wrong || f->in->ended || ahead.len > limit)
            break;
        ahead = input_peek(f->in, ahead.len + 1);
    }
    return 0;
}

/* Whether the file ends inside this frame or its link, as opposed to damage that only makes it seem so. */
static bool is_cut_tail(const struct frames *f, struct slice ahead, size_t frame_len)
{
    if (!f->in->ended || !could_start_frame(ahead))
        return false;
    /* Only a changed length can make a frame reach into a whole link. */
    struct link last;
    if (ahead.len >= LINK_BYTES && link_parse(slice_from(ahead, ahead.len - LINK_BYTES), &last))
        return false;
    return frame_len ? ahead.len < frame_len + LINK_BYTES
                     : !slice_contains(slice_from(ahead, 1), LINK_SIGNATURE);
}

/* Whole lines before the cut are worth having, unless a writer is about to finish them. */
static enum text_event salvage_tail(struct frames *f, struct slice ahead)
{
    note_cut(f, "the frame that starts there is incomplete");
    if (!f->live && slice_starts_with(ahead, ZSTD_FRAME_MAGIC))
        return start_decompressing(f, false);
    input_take(f->in, ahead.len);
    return TEXT_BREAK;
}

static enum text_event start_unchained_frame(struct frames *f, struct slice ahead, size_t frame_len)
{
    f->findings->tally.unchained_frames++;
    if (f->last_link.seals) {
        f->fixture++;
        f->last_link = (struct link){0};
    }
    if (slice_starts_with(ahead, ZSTD_FRAME_MAGIC))
        return start_decompressing(f, false);
    /* Other programs write skippable frames too. A link is known by its tag, in case its length is damaged.
     */
    if (frame_len && !slice_starts_with(slice_from(ahead, 8), slice_from(LINK_SIGNATURE, 8))) {
        input_take(f->in, frame_len);
        return TEXT_MORE;
    }
    if (!frame_len && is_cut_tail(f, ahead, 0))
        return salvage_tail(f, ahead);
    return skip_damage(f, frame_len ? "a hash there fits no frame" : "no frame starts there", restore_hint);
}

static enum text_event end_file(struct frames *f)
{
    if (f->chained)
        note_cut(f, "it ends without a seal");
    f->findings->tally.live_fixtures += f->chained && f->live;
    f->findings->tally.sealed_ends += f->last_link.seals && !f->lost;
    f->chained = false;
    return TEXT_END;
}

static enum text_event start_frame(struct frames *f)
{
    f->frame_offset = f->in->offset;
    size_t len = measure_frame(f);
    struct slice ahead = input_peek(f->in, len ? len + LINK_BYTES : 0);
    struct link link;
    if (ahead.len == 0)
        return end_file(f);
    if (len && link_parse(slice_from(ahead, len), &link)) {
        if (link_vouches_for(&link, slice_head(ahead, len)))
            return start_linked_frame(f, slice_head(ahead, len + LINK_BYTES), &link);
    } else if (!f->chained && f->wanted.count == 0) {
        return start_unchained_frame(f, ahead, len);
    } else if (is_cut_tail(f, ahead, len)) {
        return salvage_tail(f, ahead);
    }
    return skip_damage(f, "the frame that starts there does not match its hash, and was left out",
                       restore_hint);
}

enum text_event frames_read(struct frames *f, struct buffer *text)
{
    if (f->decompressing)
        return decompress_some(f, text);
    if (f->wanted.count) {
        if (f->wanted_read == f->wanted.count)
            return TEXT_END;
        input_seek(f->in, f->wanted.items[f->wanted_read++].offset);
        f->lost = false;
    }
    return start_frame(f);
}

void frames_close(struct frames *f)
{
    ZSTD_freeDCtx(f->decompressor);
    digest_free(&f->so_far);
}
