#include "core/base/display.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"

#include <inttypes.h>
#include <stdio.h>
#include <utf8proc.h>

bool is_harmless_to_show(uint32_t code_point)
{
    /* Joiners are format characters too, but emoji and several scripts are spelled with them. */
    if (code_point == 0x200C || code_point == 0x200D)
        return true;
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code_point);
    return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF &&
           category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP;
}

struct glyph {
    size_t len, columns;
    char escape[12]; /* what to print instead, or empty */
};

static struct glyph first_glyph(struct slice text)
{
    uint8_t byte = (uint8_t)text.ptr[0];
    struct glyph glyph = {.len = 1, .columns = 1};
    if (byte >= ' ' && byte <= '~')
        return glyph;
    uint32_t code_point = 0;
    glyph.len = max_size(utf8_decode(text, &code_point), 1);
    if (glyph.len > 1 && is_harmless_to_show(code_point)) {
        glyph.columns = (size_t)utf8proc_charwidth((utf8proc_int32_t)code_point);
        return glyph;
    }
    if (glyph.len > 1)
        snprintf(glyph.escape, sizeof(glyph.escape), code_point > 0xFFFF ? "\\U%08x" : "\\u%04x", code_point);
    else if (byte == '\n' || byte == '\r' || byte == '\t')
        snprintf(glyph.escape, sizeof(glyph.escape), "\\%c", byte == '\n' ? 'n' : byte == '\r' ? 'r' : 't');
    else
        snprintf(glyph.escape, sizeof(glyph.escape), "\\x%02x", byte);
    glyph.columns = strlen(glyph.escape);
    return glyph;
}

void make_visible(struct buffer *out, struct slice text)
{
    while (text.len) {
        struct glyph glyph = first_glyph(text);
        buffer_add(out, glyph.escape[0] ? slice_of(glyph.escape) : slice_head(text, glyph.len));
        text = slice_from(text, glyph.len);
    }
}

size_t visible_width(struct slice text)
{
    size_t columns = 0;
    while (text.len) {
        struct glyph glyph = first_glyph(text);
        columns += glyph.columns;
        text = slice_from(text, glyph.len);
    }
    return columns;
}

struct slice visible_head(struct slice text, size_t columns)
{
    size_t len = 0;
    while (len < text.len) {
        struct glyph glyph = first_glyph(slice_from(text, len));
        if (glyph.columns > columns)
            break;
        columns -= glyph.columns;
        len += glyph.len;
    }
    return slice_head(text, len);
}

struct label count_text(uint64_t count)
{
    char digits[24];
    int len = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    struct label label = {0};
    for (int from = 0, to = 0; from < len; from++) {
        if (from > 0 && (len - from) % 3 == 0)
            label.text[to++] = ',';
        label.text[to++] = digits[from];
    }
    return label;
}

struct label size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    struct label label;
    snprintf(label.text, sizeof(label.text), "%.*f %s", unit > 0 && size < 100, size, units[unit]);
    return label;
}

struct label duration_text(int64_t duration_ns)
{
    struct label label;
    int64_t seconds = duration_ns / NS_PER_SECOND;
    if (duration_ns < NS_PER_MS)
        snprintf(label.text, sizeof(label.text), "<1 ms");
    else if (seconds == 0)
        snprintf(label.text, sizeof(label.text), "%d ms", (int)(duration_ns / NS_PER_MS));
    else if (seconds < 60)
        snprintf(label.text, sizeof(label.text), "%.1f s", (double)duration_ns / (double)NS_PER_SECOND);
    else if (seconds < 3600)
        snprintf(label.text, sizeof(label.text), "%d min %d s", (int)(seconds / 60), (int)(seconds % 60));
    else
        snprintf(label.text, sizeof(label.text), "%d h %d min", (int)(seconds / 3600),
                 (int)(seconds / 60 % 60));
    return label;
}
