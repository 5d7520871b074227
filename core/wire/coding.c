#include "core/wire/coding.h"

#include "core/base/allowance.h"

#define ZLIB_CONST
#include <brotli/decode.h>
#include <zlib.h>
#include <zstd.h>

enum {
    MIN_ROOM_BYTES = 4096,
    GZIP_WINDOW = MAX_WBITS + 16,
    ZLIB_WINDOW = MAX_WBITS,
    RAW_WINDOW = -MAX_WBITS,
};

static bool may_grow(const struct buffer *out)
{
    return decoded_size_is_allowed(out->len);
}

bool decoded_size_is_allowed(size_t len)
{
    /* Beside the output there is the decoder's window, or the copy that is kept, and the layer before. */
    return len <= MAX_BODY_BYTES && allowance_covers(3 * len);
}

/* Makes room for more output, up to one byte past the limit: writing that byte proves the excess. */
static size_t make_room(struct buffer *out)
{
    size_t allowed = min_size((size_t)MAX_BODY_BYTES + 1 - out->len, DECODING_STEP_BYTES);
    buffer_reserve(out, min_size(MIN_ROOM_BYTES, allowed));
    return min_size(out->capacity - out->len, allowed);
}

static uint8_t *end_of(const struct buffer *out)
{
    return (uint8_t *)out->ptr + out->len;
}

/* Takes one stream off `coded`. */
static enum coding_result inflate_stream(struct slice *coded, int window, struct buffer *out)
{
    z_stream z = {.next_in = (const Bytef *)coded->ptr, .avail_in = (uInt)coded->len};
    int status = inflateInit2(&z, window);
    while (status == Z_OK && may_grow(out)) {
        size_t room = make_room(out);
        z.next_out = end_of(out);
        z.avail_out = (uInt)room;
        status = inflate(&z, Z_NO_FLUSH);
        out->len += room - z.avail_out;
    }
    *coded = slice_from(*coded, coded->len - z.avail_in);
    inflateEnd(&z);
    if (!may_grow(out))
        return CODING_TOO_LARGE;
    return status == Z_STREAM_END ? CODING_OK : status == Z_BUF_ERROR ? CODING_CUT_SHORT : CODING_BROKEN;
}

/* Some servers pad a stream with zeros or a line end, and every client lets them. */
static bool is_padding(struct slice rest)
{
    for (size_t i = 0; i < rest.len; i++)
        if (rest.ptr[i] && !is_space(rest.ptr[i]))
            return false;
    return true;
}

static enum coding_result decode_gzip(struct slice coded, struct buffer *out)
{
    enum coding_result result;
    do /* RFC 1952, 2.2: a series of members */
        result = inflate_stream(&coded, GZIP_WINDOW, out);
    while (result == CODING_OK && !is_padding(coded));
    return result;
}

static enum coding_result inflate_whole(struct slice coded, int window, struct buffer *out)
{
    enum coding_result result = inflate_stream(&coded, window, out);
    return result == CODING_OK && !is_padding(coded) ? CODING_BROKEN : result;
}

/* RFC 9110, 8.4.1.2: some senders leave out the zlib wrapper. */
static enum coding_result decode_deflate(struct slice coded, struct buffer *out)
{
    enum coding_result result = inflate_whole(coded, ZLIB_WINDOW, out);
    return result == CODING_BROKEN && out->len == 0 ? inflate_whole(coded, RAW_WINDOW, out) : result;
}

static enum coding_result decode_brotli(struct slice coded, struct buffer *out)
{
    BrotliDecoderState *decoder = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    if (!decoder)
        return CODING_BROKEN;
    const uint8_t *in = (const uint8_t *)coded.ptr;
    size_t in_left = coded.len;
    BrotliDecoderResult status;
    do {
        size_t room = make_room(out), room_left = room;
        uint8_t *next = end_of(out);
        status = BrotliDecoderDecompressStream(decoder, &in_left, &in, &room_left, &next, NULL);
        out->len += room - room_left;
    } while (may_grow(out) &&
             (status == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT || BrotliDecoderHasMoreOutput(decoder)));
    BrotliDecoderDestroyInstance(decoder);
    if (!may_grow(out))
        return CODING_TOO_LARGE;
    if (status == BROTLI_DECODER_RESULT_NEEDS_MORE_INPUT)
        return CODING_CUT_SHORT;
    return status == BROTLI_DECODER_RESULT_SUCCESS && in_left == 0 ? CODING_OK : CODING_BROKEN;
}

static enum coding_result decode_zstd(struct slice coded, struct buffer *out)
{
    ZSTD_DCtx *decoder = ZSTD_createDCtx();
    if (!decoder)
        return CODING_BROKEN;
    ZSTD_inBuffer in = {coded.ptr, coded.len, 0};
    size_t wanted;
    bool more;
    do {
        ZSTD_outBuffer room = {.size = make_room(out)};
        room.dst = end_of(out);
        wanted = ZSTD_decompressStream(decoder, &room, &in);
        out->len += room.pos;
        more = in.pos < in.size || (wanted && room.pos == room.size);
    } while (more && !ZSTD_isError(wanted) && may_grow(out));
    ZSTD_freeDCtx(decoder);
    if (!may_grow(out))
        return CODING_TOO_LARGE;
    return ZSTD_isError(wanted) ? CODING_BROKEN : wanted ? CODING_CUT_SHORT : CODING_OK;
}

static const struct {
    const char *names;
    enum coding_result (*decode)(struct slice coded, struct buffer *out);
} codings[] = {
    {"gzip x-gzip", decode_gzip},
    {"deflate", decode_deflate},
    {"br", decode_brotli},
    {"zstd", decode_zstd},
};

enum coding_result coding_decode(struct slice name, struct slice coded, struct buffer *out)
{
    if (coded.len > MAX_BODY_BYTES)
        return CODING_TOO_LARGE;
    for (size_t i = 0; i < COUNT_OF(codings); i++)
        if (slice_is_one_of(name, codings[i].names))
            return codings[i].decode(coded, out);
    return CODING_BROKEN;
}

struct coding_stack {
    struct slice names[MAX_STACKED_CODINGS]; /* in the order applied */
    size_t count;
};

/* False if there are too many. */
static bool stack_codings(struct coding_stack *stack, const struct message *m, struct slice header_name)
{
    EACH (header, m->headers) {
        if (!slice_equal_nocase(header->name, header_name))
            continue;
        for (struct slice rest = header->value; rest.len;) {
            struct slice name = slice_trim(slice_cut(&rest, ','));
            if (!name.len || slice_is_one_of(name, "identity chunked"))
                continue;
            if (stack->count == MAX_STACKED_CODINGS)
                return false;
            stack->names[stack->count++] = name;
        }
    }
    return true;
}

bool message_has_coding(const struct message *m)
{
    struct coding_stack stack = {0};
    stack_codings(&stack, m, S("content-encoding"));
    stack_codings(&stack, m, S("transfer-encoding"));
    return stack.count;
}

static enum coding_result decode_in_place(const struct message *m, struct buffer *body)
{
    struct coding_stack stack = {0};
    if (!stack_codings(&stack, m, S("content-encoding")) || !stack_codings(&stack, m, S("transfer-encoding")))
        return CODING_BROKEN;
    while (stack.count && body->len) {
        struct buffer decoded = {0};
        enum coding_result result = coding_decode(stack.names[--stack.count], buffer_slice(body), &decoded);
        buffer_free(body);
        *body = decoded;
        if (result != CODING_OK && !(result == CODING_CUT_SHORT && m->unfinished))
            return result;
        if (!stack.count)
            allowance_spend(body->len); /* one packet may end many bodies */
    }
    return CODING_OK;
}

void message_decode_body(struct arena *arena, struct message *m, struct buffer *sent)
{
    enum coding_result result = sent->len ? decode_in_place(m, sent) : CODING_OK;
    if (result == CODING_OK)
        m->body = buffer_move(sent, arena);
    else
        m->omitted = result == CODING_TOO_LARGE ? S(OMITTED_TOO_LARGE) : S(OMITTED_CODING);
    buffer_free(sent);
}
