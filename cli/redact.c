/* understudy redact: the same redaction that cases get, as a filter. */
#include "redact/redact.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/explain.h"
#include "cli/key.h"
#include "cli/terminal.h"
#include "core/base/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { READ_BYTES = 64 * 1024 };

struct redact_args {
    struct config_args config;
    struct key_args key;
    bool by_line, explain;
    int format;
};

enum { FORMAT_TEXT, FORMAT_JSON };

enum layout { LAYOUT_UNDECIDED, LAYOUT_LINES, LAYOUT_DOCUMENT };

struct filter {
    struct redactor *redactor;
    enum layout layout;
    struct buffer pending; /* read, and not yet written */
    size_t searched;       /* so much of it holds no line feed */
    size_t lines_written;
    const struct redact_args *args;
};

static void write_redacted(struct filter *f, struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    size_t len = text.len;
    while (len && (text.ptr[len - 1] == '\n' || text.ptr[len - 1] == '\r'))
        len--;
    if (f->args->explain)
        redact_and_explain(f->redactor, slice_head(text, len), f->lines_written + 1,
                           f->args->format == FORMAT_JSON, &out);
    else
        redact_text(f->redactor, slice_head(text, len), &out);
    buffer_add(&out, slice_from(text, len));
    if (out.len)
        fwrite(out.ptr, 1, out.len, stdout);
}

static enum layout layout_of(struct slice first_line)
{
    AUTO_ARENA struct arena arena = {0};
    if (slice_trim(slice_without_bom(first_line)).len == 0)
        return LAYOUT_UNDECIDED;
    return json_parse(&arena, first_line, NULL) ? LAYOUT_LINES : LAYOUT_DOCUMENT;
}

static void write_whole_lines(struct filter *f)
{
    struct slice rest = buffer_slice(&f->pending);
    for (size_t end; f->layout != LAYOUT_DOCUMENT &&
                     (end = slice_find_byte(slice_from(rest, f->searched), '\n')) != NOT_FOUND;) {
        struct slice line = slice_head(rest, f->searched + end + 1);
        if (f->layout == LAYOUT_UNDECIDED && (f->layout = layout_of(line)) == LAYOUT_DOCUMENT)
            break;
        write_redacted(f, line);
        f->lines_written++;
        f->searched = 0;
        rest = slice_from(rest, line.len);
    }
    f->searched = rest.len;
    buffer_drop_front(&f->pending, f->pending.len - rest.len);
}

static bool refuse_size(const struct filter *f, struct error *err)
{
    if (f->layout != LAYOUT_DOCUMENT)
        return fail(err, "line %zu of standard input is longer than %d MiB", f->lines_written + 1,
                    MAX_BODY_BYTES >> 20);
    error_set(err, "standard input is not JSON Lines, and too long to redact as one text: over %d MiB",
              MAX_BODY_BYTES >> 20);
    return fail_hint(err, "give --by-line to redact each line by itself");
}

static bool run_filter(struct filter *f, struct error *err)
{
    ssize_t got;
    /* Flushing before each read lets a slow producer see every line at once. */
    while (fflush(stdout) == 0 &&
           (got = read(STDIN_FILENO, buffer_reserve(&f->pending, READ_BYTES), READ_BYTES)) != 0) {
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fail_errno(err, "cannot read standard input");
        f->pending.len += (size_t)got;
        write_whole_lines(f);
        if (f->pending.len > MAX_BODY_BYTES)
            return refuse_size(f, err);
    }
    write_redacted(f, buffer_slice(&f->pending));
    return true;
}

static bool check_nothing_omitted(const struct redactor *redactor, struct error *err)
{
    struct counters counters = redactor_counters(redactor);
    for (const struct counter *c = counters.items; c < counters.items + counters.count; c++) {
        if (c->fix && c->value) {
            error_set(err,
                      "%" PRIu64
                      " of the texts on standard input could not be redacted, and a marker took their place",
                      c->value);
            return fail_hint(err, "%s", c->fix);
        }
    }
    return true;
}

static enum exit_status run_redact(const struct invocation *call)
{
    const struct redact_args *args = call->args;
    struct error err;
    struct loaded_key loaded;
    if (!key_load(call->arena, &args->key, &loaded, &err))
        return report_error(&err);
    struct filter filter = {redactor_new(&loaded.key), args->by_line ? LAYOUT_LINES : LAYOUT_UNDECIDED};
    filter.args = args;
    redactor_follow(filter.redactor, call->rules);
    key_wipe(&loaded.key);
    bool done = run_filter(&filter, &err) && check_nothing_omitted(filter.redactor, &err);
    if (args->explain && args->format == FORMAT_TEXT)
        print_counters(stderr, redactor_counters(filter.redactor));
    buffer_free(&filter.pending);
    redactor_free(filter.redactor);
    return done ? EXIT_FINE : report_error(&err);
}

static const struct option_def redact_options[] = {
    {.name = "by-line",
     .type = OPTION_FLAG,
     .field = offsetof(struct redact_args, by_line),
     .help = "Redact each line by itself, as it arrives, even if the input is not JSON Lines"},
    {.name = "explain",
     .type = OPTION_FLAG,
     .field = offsetof(struct redact_args, explain),
     .help = "List on standard error what was replaced, where and by which rule. Raw values are never shown"},
    {.name = "format",
     .value = "FORMAT",
     .type = OPTION_CHOICE,
     .field = offsetof(struct redact_args, format),
     .choices = (const char *const[]){"text", "json", NULL},
     .preset = "text",
     .help = "The form of that list"},
    {0},
};

const struct command redact_command = {
    .name = "redact",
    .summary = "Replace personal data and credentials in JSON Lines or plain text",
    .usage = "[OPTIONS] < INPUT > OUTPUT",
    .description =
        "Copies standard input to standard output with keyed surrogates in place of personal values. "
        "If the first line is JSON, each line is redacted by itself and gives one line. Any other "
        "input is one text, so that a name learned anywhere in it is replaced everywhere.",
    .examples = "understudy redact < chats.jsonl > shareable.jsonl\n"
                "understudy redact --explain < chats.jsonl > /dev/null\n"
                "tail -f agent.log | understudy redact --by-line",
    .groups = (const struct option_group[]){{redact_options, 0},
                                            {key_options, offsetof(struct redact_args, key)},
                                            {config_options, offsetof(struct redact_args, config)},
                                            {0}},
    .args_size = sizeof(struct redact_args),
    .run = run_redact,
};
