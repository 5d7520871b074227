#include "cli/terminal.h"

#include "cli/log.h"
#include "core/base/utf8.h"

#include <stdarg.h>
#include <sys/ioctl.h>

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

void print_text(FILE *to, enum style style, struct slice text)
{
    static const char *const codes[] = {[STYLE_BOLD] = "1",     [STYLE_DIM] = "2",    [STYLE_GOOD] = "32",
                                        [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31", [STYLE_ACCENT] = "36"};
    if (text.len == 0)
        return;
    if (log_takes(to) && (style == STYLE_WARNING || style == STYLE_BAD))
        log_raise_level(LOG_WARNING);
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
        if (len == 0 || is_harmless_to_show(code_point))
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

static bool print_some_counters(FILE *to, struct counters counters, bool with_tallies)
{
    bool lost = false;
    EACH (counter, counters) {
        if (counter->value == 0 || (!counter->fix && !with_tallies))
            continue;
        lost = lost || counter->fix;
        if (log_takes(to)) {
            log_counter(counter);
            continue;
        }
        print_styled(to, counter->fix ? STYLE_WARNING : STYLE_PLAIN, "%11s %s",
                     count_text(counter->value).text, counter->meaning);
        if (counter->fix) {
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
