#include "capture/tls/handshake.h"

#include "core/base/reader.h"

enum { HEADER_BYTES = 4, MAX_MESSAGE_BYTES = 128 * 1024 };
enum { SERVER_NAME = 0, ENCRYPT_THEN_MAC = 22, EARLY_DATA = 42, SUPPORTED_VERSIONS = 43 };

/* RFC 8446, 4.1.3: a ServerHello with this random is a HelloRetryRequest. */
static const struct slice retry_random =
    S_INIT("\xCF\x21\xAD\x74\xE5\x9A\x61\x11\xBE\x1D\x8C\x02\x1E\x65\xB8\x91"
           "\xC2\xA2\x11\x16\x7A\xBB\x8C\x5E\x07\x9E\x09\xE2\xC8\xA8\x33\x9C");

static struct slice read_vector(struct reader *r, size_t length_width)
{
    return read_bytes(r, read_be(r, length_width));
}

static void read_extensions(struct reader *outer, struct handshake *m)
{
    if (!outer->rest.len)
        return;
    struct reader r = reader_of(read_vector(outer, 2));
    while (r.rest.len) {
        uint16_t type = read_be16(&r);
        struct reader value = reader_of(read_vector(&r, 2));
        m->encrypt_then_mac |= type == ENCRYPT_THEN_MAC;
        m->early_data |= type == EARLY_DATA;
        if (type == SUPPORTED_VERSIONS && m->type == SERVER_HELLO)
            m->version = read_be16(&value);
        if (type == SERVER_NAME && read_be16(&value) && read_u8(&value) == 0)
            m->server_name = read_vector(&value, 2);
    }
    outer->failed |= r.failed;
}

static void read_hello(struct reader *r, struct handshake *m)
{
    m->version = read_be16(r);
    m->random = read_bytes(r, RANDOM_BYTES);
    read_vector(r, 1); /* the session id: a resumed session is logged under its new random */
    if (m->type == CLIENT_HELLO) {
        read_vector(r, 2); /* suites */
        read_vector(r, 1); /* compression methods */
    } else {
        m->suite = read_be16(r);
        m->compression = read_u8(r);
        m->asks_retry = slice_equal(m->random, retry_random);
    }
    read_extensions(r, m);
}

static bool is_needed(uint8_t type)
{
    return type == CLIENT_HELLO || type == SERVER_HELLO || type == END_OF_EARLY_DATA ||
           type == ENCRYPTED_EXTENSIONS || type == FINISHED || type == KEY_UPDATE;
}

static bool fill_to(struct buffer *buffer, size_t len, struct slice *bytes)
{
    struct slice part = slice_head(*bytes, len - min_size(len, buffer->len));
    buffer_add(buffer, part);
    *bytes = slice_from(*bytes, part.len);
    return buffer->len >= len;
}

bool handshake_next(struct handshake_reader *reader, struct slice *bytes, struct handshake *message)
{
    for (;;) {
        size_t skipped = min_size(reader->skipping, bytes->len);
        reader->skipping -= skipped;
        *bytes = slice_from(*bytes, skipped);
        if (!fill_to(&reader->message, HEADER_BYTES, bytes))
            return false;
        struct reader r = reader_of(buffer_slice(&reader->message));
        uint8_t type = read_u8(&r);
        size_t len = read_be(&r, 3);
        if (!is_needed(type) || len > MAX_MESSAGE_BYTES) {
            reader->skipping = len;
            reader->message.len = 0;
            continue;
        }
        if (!fill_to(&reader->message, HEADER_BYTES + len, bytes))
            return false;
        r = reader_of(slice_from(buffer_slice(&reader->message), HEADER_BYTES));
        reader->message.len = 0;
        *message = (struct handshake){.type = type};
        if (type == CLIENT_HELLO || type == SERVER_HELLO)
            read_hello(&r, message);
        else if (type == ENCRYPTED_EXTENSIONS)
            read_extensions(&r, message);
        message->malformed = r.failed;
        return true;
    }
}

void handshake_reader_reset(struct handshake_reader *reader)
{
    buffer_free(&reader->message);
    *reader = (struct handshake_reader){0};
}
