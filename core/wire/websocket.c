#include "core/wire/websocket.h"

#include "core/base/allowance.h"
#include "core/base/codec.h"
#include "core/base/reader.h"
#include "core/base/utf8.h"
#include "core/wire/coding.h"

#define ZLIB_CONST
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <zlib.h>

enum opcode { CONTINUATION = 0, TEXT = 1, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10 };

enum {
    FINAL = 0x80, /* in a frame's first byte */
    COMPRESSED = 0x40,
    RESERVED = 0x30,
    OPCODE = 0x0f,
    MASKED = 0x80, /* in its second */
    LENGTH = 0x7f,
    LENGTH_16 = 126,
    LENGTH_64 = 127,

    MASK_BYTES = 4,
    MAX_HEADER_BYTES = 14,
    MAX_CONTROL_BYTES = 125,
    MAX_IDLE_BYTES = 16 * 1024,
    INFLATER_BYTES = 40 * 1024, /* zlib's state and window */
};

enum state { READING, CLOSED, BROKEN, TOO_LARGE };

struct websocket_reader {
    const struct websocket_events *events;
    void *user;
    bool deflate;
    enum state state;

    char header[MAX_HEADER_BYTES];
    size_t header_len;
    bool in_payload;
    uint8_t first_byte;
    char mask[MASK_BYTES];
    size_t payload_len, payload_read;

    uint8_t message_start;       /* the first byte of the message in progress, or 0 */
    struct buffer data, control; /* apart, since a control frame may come between fragments */
    z_stream inflater;           /* begun at the first compressed message */
};

static void add_masked(struct buffer *out, struct slice bytes, const char mask[MASK_BYTES], size_t offset)
{
    char *to = buffer_reserve(out, bytes.len);
    for (size_t i = 0; i < bytes.len; i++)
        to[i] = (char)(bytes.ptr[i] ^ mask[(offset + i) % MASK_BYTES]);
    out->len += bytes.len;
}

static bool is_control(uint8_t first_byte)
{
    return (first_byte & OPCODE) >= CLOSE;
}

/* The window is kept between messages: a sender that takes no context over just never refers to it. */
static enum state inflate_message(z_stream *z, struct buffer *coded, struct buffer *out)
{
    enum { MIN_ROOM_BYTES = 4096 };
    if (!z->state && inflateInit2(z, -MAX_WBITS) != Z_OK)
        return BROKEN;
    if (!coded->len)
        return READING;
    buffer_add(coded, S("\0\0\xff\xff")); /* which the sender took off (RFC 7692, 7.2.1) */
    z->next_in = (const Bytef *)coded->ptr;
    z->avail_in = (uInt)coded->len;
    do {
        z->next_out = (Bytef *)buffer_reserve(out, MIN_ROOM_BYTES);
        size_t room = min_size(out->capacity - out->len, DECODING_STEP_BYTES);
        z->avail_out = (uInt)room;
        int status = inflate(z, Z_SYNC_FLUSH);
        out->len += room - z->avail_out;
        if (!decoded_size_is_allowed(out->len))
            return TOO_LARGE;
        if (status == Z_STREAM_END) { /* a final block may end a message (7.2.3.4) */
            inflateResetKeep(z);
            if (z->avail_in <= sizeof("\0\0\xff\xff"))
                break;
        } else if (status != Z_OK && status != Z_BUF_ERROR) {
            return BROKEN;
        }
    } while (z->avail_in || !z->avail_out);
    return READING;
}

static void end_message(struct websocket_reader *r)
{
    AUTO_BUFFER struct buffer inflated = {0};
    struct socket_message message = {.type =
                                         (r->message_start & OPCODE) == TEXT ? SOCKET_TEXT : SOCKET_BINARY,
                                     .body = buffer_slice(&r->data)};
    if (r->message_start & COMPRESSED) {
        r->state = inflate_message(&r->inflater, &r->data, &inflated);
        message.body = buffer_slice(&inflated);
        allowance_spend(inflated.len);
    }
    if (r->state == READING)
        r->events->on_message(r->user, &message);
    r->message_start = 0;
    r->data.len = 0;
    if (r->data.capacity > MAX_IDLE_BYTES)
        buffer_free(&r->data);
}

static void end_control(struct websocket_reader *r)
{
    struct reader payload = reader_of(buffer_slice(&r->control));
    r->control.len = 0;
    if ((r->first_byte & OPCODE) == PING && r->events->on_ping)
        r->events->on_ping(r->user, payload.rest);
    if ((r->first_byte & OPCODE) != CLOSE)
        return;
    uint16_t code = read_be16(&payload);
    r->state = CLOSED;
    r->events->on_message(r->user, &(struct socket_message){SOCKET_CLOSE, code, payload.rest});
}

static enum state judge_frame(const struct websocket_reader *r, uint8_t first_byte, uint64_t len)
{
    unsigned opcode = first_byte & OPCODE;
    bool starts_message = opcode == TEXT || opcode == BINARY;
    if (first_byte & RESERVED || (first_byte & COMPRESSED && !(r->deflate && starts_message)))
        return BROKEN;
    if (is_control(first_byte))
        return opcode <= PONG && first_byte & FINAL && len <= MAX_CONTROL_BYTES ? READING : BROKEN;
    if (r->message_start ? opcode != CONTINUATION : !starts_message)
        return BROKEN;
    return len > MAX_BODY_BYTES - r->data.len ? TOO_LARGE : READING;
}

/* This and take_payload() return how many bytes they used. */
static size_t take_header(struct websocket_reader *r, struct slice bytes)
{
    size_t earlier = r->header_len, added = min_size(bytes.len, MAX_HEADER_BYTES - earlier);
    memcpy(r->header + earlier, bytes.ptr, added);
    r->header_len += added;

    struct reader header = reader_of(slice_at(r->header, r->header_len));
    uint8_t first = read_u8(&header), second = read_u8(&header);
    uint64_t len = second & LENGTH;
    if (len >= LENGTH_16)
        len = read_be(&header, len == LENGTH_16 ? sizeof(uint16_t) : sizeof(uint64_t));
    struct slice mask = second & MASKED ? read_bytes(&header, MASK_BYTES) : S("\0\0\0\0");
    if (header.failed)
        return added;

    r->state = judge_frame(r, first, len);
    if (!is_control(first) && !r->message_start)
        r->message_start = first;
    memcpy(r->mask, mask.ptr, MASK_BYTES);
    r->first_byte = first;
    r->payload_len = len;
    r->payload_read = r->header_len = 0;
    r->in_payload = r->state == READING;
    return added - header.rest.len;
}

static size_t take_payload(struct websocket_reader *r, struct slice bytes)
{
    bool control = is_control(r->first_byte);
    bytes = slice_head(bytes, r->payload_len - r->payload_read);
    add_masked(control ? &r->control : &r->data, bytes, r->mask, r->payload_read);
    r->payload_read += bytes.len;
    r->in_payload = r->payload_read < r->payload_len;
    if (!r->in_payload && r->first_byte & FINAL)
        (control ? end_control : end_message)(r);
    return bytes.len;
}

bool websocket_feed(struct websocket_reader *reader, struct slice bytes)
{
    while (bytes.len && reader->state == READING) {
        if (!reader->in_payload)
            bytes = slice_from(bytes, take_header(reader, bytes));
        if (reader->in_payload)
            bytes = slice_from(bytes, take_payload(reader, bytes));
    }
    return reader->state == READING || reader->state == CLOSED;
}

bool websocket_too_large(const struct websocket_reader *reader)
{
    return reader->state == TOO_LARGE;
}

bool websocket_in_message(const struct websocket_reader *reader)
{
    return reader->message_start || reader->header_len;
}

size_t websocket_held_bytes(const struct websocket_reader *reader)
{
    return sizeof(*reader) + reader->data.capacity + reader->control.capacity +
           (reader->inflater.state ? INFLATER_BYTES : 0);
}

struct websocket_reader *websocket_reader_new(bool deflate, const struct websocket_events *events, void *user)
{
    struct websocket_reader *reader = must_alloc(sizeof(*reader));
    *reader = (struct websocket_reader){.events = events, .user = user, .deflate = deflate};
    return reader;
}

void websocket_reader_free(struct websocket_reader *reader)
{
    if (!reader)
        return;
    if (reader->inflater.state)
        inflateEnd(&reader->inflater);
    buffer_free(&reader->data);
    buffer_free(&reader->control);
    free(reader);
}

static void write_frame(struct buffer *out, enum opcode opcode, struct slice payload, bool masked)
{
    size_t length = payload.len < LENGTH_16 ? payload.len : payload.len <= UINT16_MAX ? LENGTH_16 : LENGTH_64;
    buffer_add_be(out, FINAL | opcode, 1);
    buffer_add_be(out, (masked ? MASKED : 0) | length, 1);
    if (length >= LENGTH_16)
        buffer_add_be(out, payload.len, length == LENGTH_16 ? sizeof(uint16_t) : sizeof(uint64_t));
    char mask[MASK_BYTES] = {0};
    if (masked) {
        RAND_bytes((unsigned char *)mask, MASK_BYTES); /* any mask is valid, should this fail */
        buffer_add(out, slice_at(mask, MASK_BYTES));
    }
    add_masked(out, payload, mask, 0);
}

void websocket_write(struct buffer *out, const struct socket_message *message, bool masked)
{
    if (message->type != SOCKET_CLOSE) {
        write_frame(out, message->type == SOCKET_TEXT ? TEXT : BINARY, message->body, masked);
        return;
    }
    AUTO_BUFFER struct buffer payload = {0};
    if (message->code) { /* redaction may have made the reason longer than a frame allows */
        buffer_add_be(&payload, message->code, sizeof(message->code));
        buffer_add(&payload, utf8_head(message->body, MAX_CONTROL_BYTES - sizeof(message->code)));
    }
    write_frame(out, CLOSE, buffer_slice(&payload), masked);
}

void websocket_write_pong(struct buffer *out, struct slice payload, bool masked)
{
    write_frame(out, PONG, payload, masked);
}

void websocket_accept(struct buffer *out, struct slice key)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, key);
    buffer_add(&text, S("258EAFA5-E914-47DA-95CA-C5AB0DC85B11"));
    unsigned char digest[SHA_DIGEST_LENGTH];
    SHA1((const unsigned char *)text.ptr, text.len, digest);
    base64_encode(out, slice_at(digest, sizeof(digest)));
}
