#include "cli/terminal.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"

#include <inttypes.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <utf8proc.h>

bool terminal_is_capable(FILE *stream)
{
    return isatty(fileno(stream)) && !slice_equal(slice_of(getenv("TERM")), S("dumb"));
}

size_t terminal_width(FILE *stream)
{
    struct winsize size;
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : 80;
}

static bool is_harmless(uint32_t code_point)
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
    if (glyph.len > 1 && is_harmless(code_point)) {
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

void print_text(FILE *to, enum style style, struct slice text)
{
    static const char *const codes[] = {[STYLE_BOLD] = "1",     [STYLE_DIM] = "2",    [STYLE_GOOD] = "32",
                                        [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31", [STYLE_ACCENT] = "36"};
    if (text.len == 0)
        return;
    bool colour = style != STYLE_PLAIN && slice_of(getenv("NO_COLOR")).len == 0 && terminal_is_capable(to);
    AUTO_BUFFER struct buffer out = {0};
    if (colour)
        buffer_printf(&out, "\033[%sm", codes[style]);
    make_visible(&out, text);
    if (colour)
        buffer_add(&out, S("\033[0m"));
    fwrite(out.ptr, 1, out.len, to);
}

void print_styled(FILE *to, enum style style, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text;
    int len = vasprintf(&text, format, args);
    va_end(args);
    if (len < 0)
        abort();
    print_text(to, style, slice_at(text, (size_t)len));
    free(text);
}

size_t print_clipped(FILE *to, enum style style, struct slice text, size_t columns)
{
    bool clipped = columns > 0 && visible_head(text, columns).len < text.len;
    text = visible_head(text, columns - clipped);
    print_text(to, style, text);
    if (clipped)
        print_text(to, STYLE_DIM, S("…"));
    return visible_width(text) + clipped;
}

void print_lines(FILE *to, enum style style, struct slice text, size_t indent)
{
    size_t margin = 0;
    do {
        struct slice line = slice_cut_line(&text);
        fprintf(to, "%*s", line.len ? (int)margin : 0, "");
        print_text(to, style, line);
        fputc('\n', to);
        margin = indent;
    } while (text.len);
}

void print_json_line(FILE *to, struct slice json)
{
    size_t printed = 0;
    for (size_t at = 0, len; at < json.len; at += max_size(len, 1)) {
        uint32_t code_point;
        len = (uint8_t)json.ptr[at] < 0x7F ? 0 : utf8_decode(slice_from(json, at), &code_point);
        if (len == 0 || is_harmless(code_point))
            continue;
        fwrite(json.ptr + printed, 1, at - printed, to);
        printed = at + len;
        if (code_point > 0xFFFF)
            fprintf(to, "\\u%04x\\u%04x", 0xD7C0 + (code_point >> 10), 0xDC00 + (code_point & 0x3FF));
        else
            fprintf(to, "\\u%04x", code_point);
    }
    fwrite(json.ptr + printed, 1, json.len - printed, to);
    fputc('\n', to);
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

static bool print_some_counters(FILE *to, struct counters counters, bool with_tallies)
{
    bool lost = false;
    EACH (counter, counters) {
        if (counter->value == 0 || (!counter->fix && !with_tallies))
            continue;
        print_styled(to, counter->fix ? STYLE_WARNING : STYLE_PLAIN, "%11s %s",
                     count_text(counter->value).text, counter->meaning);
        if (counter->fix) {
            lost = true;
            print_styled(to, STYLE_DIM, " (%s)", counter->name);
            fprintf(to, "\n%11s hint: %s", "", counter->fix);
        }
        fputc('\n', to);
    }
    return lost;
}

bool print_counters(FILE *to, struct counters counters)
{
    return print_some_counters(to, counters, true);
}

bool print_losses(FILE *to, struct counters counters)
{
    return print_some_counters(to, counters, false);
}
