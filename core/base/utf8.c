#include "core/base/utf8.h"

static bool is_continuation(char byte)
{
    return (byte & 0xC0) == 0x80;
}

size_t utf8_decode_wide(struct slice text, uint32_t *code_point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (text.len == 0)
        return 0;
    uint8_t lead = (uint8_t)text.ptr[0];
    size_t len = lead >= 0xF8 ? 0 : lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : lead >= 0xC0 ? 2 : 0;
    if (len == 0 || len > text.len)
        return 0;
    uint32_t value = lead & (0x7FU >> len);
    for (size_t i = 1; i < len; i++) {
        if (!is_continuation(text.ptr[i]))
            return 0;
        value = value << 6 | (text.ptr[i] & 0x3F);
    }
    if (value < least[len] || value > 0x10FFFF || (value >= 0xD800 && value <= 0xDFFF))
        return 0;
    *code_point = value;
    return len;
}

void utf8_encode(struct buffer *out, uint32_t code_point)
{
    static const uint8_t leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    unsigned following = (unsigned)((code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000));
    buffer_add_byte(out, (char)(leads[following] | code_point >> (6 * following)));
    while (following--)
        buffer_add_byte(out, (char)(0x80 | (code_point >> (6 * following) & 0x3F)));
}

bool utf8_is_valid(struct slice text)
{
    for (size_t at = 0; at < text.len;) {
        uint64_t word;
        if (text.len - at >= sizeof(word)) {
            memcpy(&word, text.ptr + at, sizeof(word));
            if (!(word & 0x8080808080808080U)) {
                at += sizeof(word);
                continue;
            }
        }
        uint32_t code_point;
        size_t len = utf8_decode(slice_from(text, at), &code_point);
        if (len == 0)
            return false;
        at += len;
    }
    return true;
}

struct slice utf8_head(struct slice text, size_t len)
{
    while (len > 0 && len < text.len && is_continuation(text.ptr[len]))
        len--;
    return slice_head(text, len);
}
