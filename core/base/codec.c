#include "core/base/codec.h"

#include <assert.h>
#include <limits.h>
#include <openssl/evp.h>

void base64_encode(struct buffer *out, struct slice bytes)
{
    assert(bytes.len < INT_MAX / 2);
    char *room = buffer_reserve(out, (bytes.len + 2) / 3 * 4 + 1);
    out->len += (size_t)EVP_EncodeBlock((uint8_t *)room, (const uint8_t *)bytes.ptr, (int)bytes.len);
}

#define FOUR(c, value) [c] = (value) + 1, (value) + 2, (value) + 3, (value) + 4
#define TEN(c, value) FOUR(c, value), FOUR((c) + 4, (value) + 4), (value) + 9, (value) + 10
#define LETTERS(c, value) \
    TEN(c, value), TEN((c) + 10, (value) + 10), FOUR((c) + 20, (value) + 20), (value) + 25, (value) + 26

const uint8_t base64_ranks[256] = {
    LETTERS('A', 0), LETTERS('a', 26), TEN('0', 52), ['+'] = 63, ['-'] = 63, ['/'] = 64, ['_'] = 64};

/* OpenSSL's decoder takes neither the URL alphabet nor missing padding, and tokens use both. */
bool base64_decode(struct buffer *out, struct slice text)
{
    text = slice_trim(text);
    for (int i = 0; i < 2 && slice_ends_with(text, S("=")); i++)
        text.len--;
    char *room = buffer_reserve(out, text.len);
    size_t len = 0;
    uint32_t bits = 0, held = 0;
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\r' || text.ptr[i] == '\n')
            continue;
        int value = base64_value(text.ptr[i]);
        if (value < 0)
            return false;
        bits = bits << 6 | (uint32_t)value;
        held += 6;
        if (held >= 8) {
            held -= 8;
            room[len++] = (char)(bits >> held);
        }
    }
    if (held == 6)
        return false;
    out->len += len;
    return true;
}

void hex_encode(struct buffer *out, struct slice bytes)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.len; i++) {
        buffer_add_byte(out, digits[(uint8_t)bytes.ptr[i] >> 4]);
        buffer_add_byte(out, digits[bytes.ptr[i] & 15]);
    }
}

bool hex_decode(struct buffer *out, struct slice text)
{
    if (text.len % 2)
        return false;
    char *room = buffer_reserve(out, text.len / 2);
    for (size_t i = 0; i < text.len; i += 2) {
        int high = hex_value(text.ptr[i]), low = hex_value(text.ptr[i + 1]);
        if (high < 0 || low < 0)
            return false;
        room[i / 2] = (char)(high << 4 | low);
    }
    out->len += text.len / 2;
    return true;
}
