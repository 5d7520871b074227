#include "cli/explain.h"

#include "cli/terminal.h"
#include "core/base/json.h"

/* Findings come in the order of the text, so each search goes on from the last. */
struct report {
    struct slice text;
    bool as_json;
    size_t offset, line, column;
    struct arena arena;
    LIST(struct explanation) found;
};

static void collect(void *user, const struct explanation *found)
{
    struct report *r = user;
    struct explanation *kept = list_push(&r->arena, &r->found);
    *kept = *found;
    kept->surrogate = arena_copy(&r->arena, found->surrogate);
}

static void move_to(struct report *r, size_t offset)
{
    for (; r->offset < offset; r->offset++) {
        char c = r->text.ptr[r->offset];
        r->line += c == '\n';
        r->column = c == '\n' ? 1 : r->column + ((c & 0xC0) != 0x80);
    }
}

static void print_json(const struct report *r, const struct explanation *found, struct slice path)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_printf(&out, "{\"line\":%zu,\"column\":%zu,\"path\":", r->line, r->column);
    json_write_string(&out, path);
    buffer_printf(&out, ",\"kind\":\"%s\",\"rule\":", found->kind);
    json_write_string(&out, slice_of(found->rule));
    json_write_key(&out, "surrogate");
    json_write_string(&out, found->surrogate);
    buffer_add(&out, S("}\n"));
    fwrite(out.ptr, 1, out.len, stderr);
}

static void print_finding(struct report *r, const struct explanation *found, struct slice path)
{
    move_to(r, found->offset);
    if (r->as_json) {
        print_json(r, found, path);
        return;
    }
    print_styled(stderr, STYLE_DIM, "%zu:%zu  ", r->line, r->column);
    if (path.len)
        print_styled(stderr, STYLE_PLAIN, "%.*s  ", FMT(path));
    print_text(stderr, STYLE_BOLD, slice_of(found->kind));
    print_styled(stderr, STYLE_PLAIN, " by %s → %.*s", found->rule, FMT(found->surrogate));
    fputc('\n', stderr);
}

static size_t print_before(struct report *r, size_t next, const char *end, struct slice path)
{
    for (; next < r->found.count && r->text.ptr + r->found.items[next].offset < end; next++)
        print_finding(r, &r->found.items[next], path);
    return next;
}

/*
 * Prints the findings up to the end of `raw`, and returns the next. The path is spelled from `redacted`, the
 * same value afterwards, since a key can be personal too.
 */
static size_t print_within(struct report *r, size_t next, const struct json *raw, const struct json *redacted,
                           struct buffer *path)
{
    size_t path_len = path->len, index = 0;
    const struct json *twin = json_first(redacted);
    bool keys_agree = redacted && redacted->count == raw->count;
    for (const struct json *child = raw->first; child && next < r->found.count; child = child->next) {
        next = print_before(r, next, child->raw.ptr, buffer_slice(path)); /* those in its key */
        if (raw->type == JSON_ARRAY)
            buffer_printf(path, "[%zu]", index++);
        else
            buffer_printf(path, ".%.*s", FMT(keys_agree && twin ? twin->key : S("?")));
        next = print_within(r, next, child, keys_agree ? twin : NULL, path);
        twin = twin ? twin->next : NULL;
        path->len = path_len;
    }
    return print_before(r, next, raw->raw.ptr + raw->raw.len, buffer_slice(path));
}

void redact_and_explain(struct redactor *redactor, struct slice text, size_t first_line, bool as_json,
                        struct buffer *out)
{
    struct report r = {.text = text, .as_json = as_json, .line = first_line, .column = 1};
    size_t start = out->len, next = 0;
    redactor_explain_to(redactor, &(struct explainer){collect, &r});
    redact_text(redactor, text, out);
    redactor_explain_to(redactor, NULL);
    const struct json *raw = json_parse(&r.arena, text, NULL);
    AUTO_BUFFER struct buffer path = {0};
    if (raw)
        next =
            print_within(&r, 0, raw, json_parse(&r.arena, slice_from(buffer_slice(out), start), NULL), &path);
    print_before(&r, next, text.ptr + text.len, S(""));
    arena_free(&r.arena);
}
