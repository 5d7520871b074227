#include "cli/log.h"

#include "cli/terminal.h"
#include "core/base/clock.h"
#include "core/base/json.h"

#include <inttypes.h>

static FILE *json_stream, *real_stream;

/* Lines are printed in pieces, and those of two threads must not mix. */
static _Thread_local struct {
    enum log_level level;
    struct buffer message, fields;
    bool is_being_taken;
} line;

static void end_line(void)
{
    static const char *const level_names[] = {"info", "warning", "error"};
    struct slice message = slice_trim(buffer_slice(&line.message));
    if (message.len) {
        AUTO_BUFFER struct buffer out = {0};
        buffer_add(&out, S("{\"time\":\""));
        time_format(&out, clock_wall_ns());
        buffer_printf(&out, "\",\"level\":\"%s\"", level_names[line.level]);
        json_write_member(&out, "message", message);
        buffer_add(&out, buffer_slice(&line.fields));
        buffer_add_byte(&out, '}');
        flockfile(real_stream);
        print_json_line(real_stream, buffer_slice(&out));
        funlockfile(real_stream);
    }
    buffer_free(&line.message);
    buffer_free(&line.fields);
    line.level = LOG_INFO;
}

static ssize_t take(void *cookie UNUSED, const char *bytes, size_t len)
{
    /* Only the last words of an allocation that failed in here can come in here again. */
    if (line.is_being_taken) {
        fprintf(real_stream, "{\"level\":\"error\",\"message\":\"out of memory\"}\n");
        return (ssize_t)len;
    }
    line.is_being_taken = true;
    for (struct slice rest = slice_at(bytes, len); rest.len;) {
        bool ends = slice_find_byte(rest, '\n') != NOT_FOUND;
        buffer_add(&line.message, slice_cut(&rest, '\n'));
        if (ends)
            end_line();
    }
    line.is_being_taken = false;
    return (ssize_t)len;
}

void log_start_json(void)
{
    json_stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = take});
    if (!json_stream)
        abort();                           /* out of memory */
    setvbuf(json_stream, NULL, _IONBF, 0); /* so that take() runs on the thread that printed */
    real_stream = stderr;
    stderr = json_stream;
}

bool log_takes(const FILE *stream)
{
    return stream == json_stream;
}

void log_raise_level(enum log_level level)
{
    line.level = level > line.level ? level : line.level;
}

void log_add_text(const char *key, struct slice text)
{
    buffer_printf(&line.fields, ",\"%s\":", key);
    json_write_string(&line.fields, text);
}

void log_add_json(const char *key, struct slice json)
{
    buffer_printf(&line.fields, ",\"%s\":", key);
    buffer_add(&line.fields, json);
}

void log_say(enum log_level level, struct slice message)
{
    log_raise_level(level);
    buffer_add(&line.message, message);
    end_line();
}

void log_counter(const struct counter *counter)
{
    log_add_text("counter", slice_of(counter->name));
    buffer_printf(&line.fields, ",\"value\":%" PRIu64, counter->value);
    if (counter->fix)
        log_add_text("hint", slice_of(counter->fix));
    buffer_printf(&line.message, "%s ", count_text(counter->value).text);
    log_say(counter->fix ? LOG_WARNING : LOG_INFO, slice_of(counter->meaning));
}
