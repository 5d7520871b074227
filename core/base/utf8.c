#include "core/base/utf8.h"

#include "core/base/lanes.h"

enum { MAX_FOLLOWING = 3 };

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

/* Whether sixteen bytes are what the three before each of them call for (RFC 3629, section 4). */
static bool follow_on(const char *at)
{
    lanes bytes = lanes_at(at), before = lanes_at(at - 1);
    lane_flags due = (before >= 0xC0) | (lanes_at(at - 2) >= 0xE0) | (lanes_at(at - 3) >= 0xF0);
    lane_flags overlong =
        ((bytes & 0xFE) == 0xC0) | ((before == 0xE0) & (bytes < 0xA0)) | ((before == 0xF0) & (bytes < 0x90));
    lane_flags too_high = (bytes >= 0xF5) | ((before == 0xF4) & (bytes >= 0x90));
    lane_flags surrogate = (before == 0xED) & (bytes >= 0xA0);
    return !lanes_mask((due ^ ((bytes & 0xC0) == 0x80)) | overlong | too_high | surrogate);
}

/* The same at either end of the text, as if NULs lay around it. */
static bool follow_on_at_edge(struct slice text, size_t at)
{
    char padded[MAX_FOLLOWING + LANES] = {0};
    size_t back = min_size(at, MAX_FOLLOWING);
    struct slice near = slice_between(text, at - back, at + LANES);
    memcpy(padded + MAX_FOLLOWING - back, near.ptr, near.len);
    return follow_on(padded + MAX_FOLLOWING);
}

size_t ascii_span(struct slice text)
{
    size_t at = 0;
    for (; at + 2 * (size_t)LANES <= text.len; at += 2 * (size_t)LANES)
        if (lanes_mask((lane_flags)(lanes_at(text.ptr + at) | lanes_at(text.ptr + at + LANES))))
            break;
    for (uint64_t word; at + sizeof(word) <= text.len; at += sizeof(word)) {
        memcpy(&word, text.ptr + at, sizeof(word));
        if (word & 0x8080808080808080U)
            break;
    }
    while (at < text.len && (uint8_t)text.ptr[at] < 0x80)
        at++;
    return at;
}

bool utf8_is_valid(struct slice text)
{
    for (size_t at = ascii_span(text); at < text.len; at += ascii_span(slice_from(text, at))) {
        /* A stretch ends with an ASCII byte, or past the text, so that no character is left open. */
        do {
            bool is_inside = at >= MAX_FOLLOWING && at + LANES <= text.len;
            if (!(is_inside ? follow_on(text.ptr + at) : follow_on_at_edge(text, at)))
                return false;
            at += LANES;
        } while (at <= text.len && (uint8_t)text.ptr[at - 1] >= 0x80);
    }
    return true;
}

size_t utf8_count(struct slice text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.len; i++)
        count += !is_continuation(text.ptr[i]);
    return count;
}

struct slice utf8_head(struct slice text, size_t len)
{
    while (len > 0 && len < text.len && is_continuation(text.ptr[len]))
        len--;
    return slice_head(text, len);
}
