#include "cli/progress.h"

#include "core/base/clock.h"

#include <stdarg.h>

#define QUIET_NS (500 * NS_PER_MS)
#define REDRAW_NS (100 * NS_PER_MS)

static bool showing; /* under standard error's lock */

struct progress progress_start(const char *doing, const char *unit, uint64_t total)
{
    int64_t now_ns = clock_monotonic_ns();
    return (struct progress){doing, unit, total, terminal_is_capable(stderr), now_ns, now_ns + QUIET_NS};
}

static void describe(struct buffer *line, const struct progress *p, uint64_t done, int64_t elapsed_ns)
{
    struct label (*amount)(uint64_t) = p->unit ? count_text : size_text;
    double rate = (double)done * (double)NS_PER_SECOND / (double)elapsed_ns;
    bool bounded = p->total > 0 && done <= p->total;
    buffer_printf(line, "%s: %s", p->doing, amount(done).text);
    if (bounded)
        buffer_printf(line, " of %s", amount(p->total).text);
    if (p->unit)
        buffer_printf(line, " %s", p->unit);
    if (bounded)
        buffer_printf(line, " (%d%%)", (int)(100 * (double)done / (double)p->total));
    if (p->unit && rate < 100)
        buffer_printf(line, ", %.1f/s", rate);
    else
        buffer_printf(line, ", %s/s", amount((uint64_t)rate).text);
    if (!bounded || done == 0)
        return;
    double seconds_left = (double)(p->total - done) / rate;
    if (seconds_left < 60)
        buffer_printf(line, ", %d s left", (int)seconds_left + 1);
    else if (seconds_left < 1e9)
        buffer_printf(line, ", %s left", duration_text((int64_t)seconds_left * NS_PER_SECOND).text);
}

void progress_update(struct progress *p, uint64_t done)
{
    if (!p->enabled)
        return;
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns < p->due_ns)
        return;
    p->due_ns = now_ns + REDRAW_NS;
    AUTO_BUFFER struct buffer line = {0};
    describe(&line, p, done, now_ns - p->started_ns);
    flockfile(stderr);
    fputs("\r\033[K", stderr);
    /* A line that wrapped could not be erased. */
    print_clipped(stderr, STYLE_DIM, buffer_slice(&line), terminal_width(stderr) - 1);
    fflush(stderr);
    showing = true;
    funlockfile(stderr);
}

void progress_clear(void)
{
    flockfile(stderr);
    if (showing) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
    }
    showing = false;
    funlockfile(stderr);
}

void progress_say(enum style style, const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    flockfile(stderr);
    progress_clear();
    print_text(stderr, style, slice_of(text));
    fputc('\n', stderr);
    funlockfile(stderr);
}
