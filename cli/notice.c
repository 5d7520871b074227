#include "cli/notice.h"

#include "cli/verdict_text.h"
#include "core/base/clock.h"
#include "core/base/json.h"

enum { ID_COLUMNS = 200, SUMMARY_COLUMNS = 500, MAX_BYTES_PER_COLUMN = 8 };

#define ZERO_WIDTH_SPACE S("\xE2\x80\x8B")

bool verdict_deserves_notice(const struct verdict *v)
{
    return v->outcome == OUTCOME_CHANGED || v->violations.count;
}

/* One line. Combining marks take no column, so bytes are limited too. */
static struct slice shortened(struct arena *arena, struct slice text, size_t columns)
{
    struct slice head = visible_head(slice_head(text, columns * MAX_BYTES_PER_COLUMN), columns);
    AUTO_BUFFER struct buffer out = {0};
    make_visible(&out, head);
    buffer_add(&out, head.len < text.len ? S("…") : S(""));
    return buffer_move(&out, arena);
}

/* Chat services make a mention of "@here" and a link of "shop.example", some of them even within code. */
static bool may_begin_markup(char c, char next)
{
    return c == '@' || c == '#' || (c == ':' && next != ' ') || (c == '.' && !is_digit(next) && next != ' ');
}

/* As a span of code, which nothing in `text` can end. */
static void write_inert(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '`');
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        const char *safe = c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : c == '`' ? "'" : NULL;
        buffer_add(out, safe ? slice_of(safe) : slice_at(&c, 1));
        if (i + 1 < text.len && may_begin_markup(c, text.ptr[i + 1]))
            buffer_add(out, ZERO_WIDTH_SPACE);
    }
    buffer_add_byte(out, '`');
}

static void write_kinds(struct buffer *out, const struct verdict *v)
{
    buffer_add(out, S(",\"violations\":["));
    EACH (violation, v->violations) {
        const struct violation *first = v->violations.items;
        while (!slice_equal(first->kind, violation->kind))
            first++;
        if (first == violation) {
            json_write_comma(out);
            json_write_string(out, violation->kind);
        }
    }
    buffer_add_byte(out, ']');
}

void notice_write(struct buffer *out, const struct agent_case *c, int64_t now_ns)
{
    const struct verdict *v = c->verdict;
    AUTO_ARENA struct arena arena = {0};
    AUTO_BUFFER struct buffer gist = {0}, text = {0};
    if (c->redacted)
        verdict_gist(&gist, v);
    struct slice id = shortened(&arena, c->id, ID_COLUMNS),
                 summary = shortened(&arena, buffer_slice(&gist), SUMMARY_COLUMNS);
    buffer_add(&text, S("understudy: case "));
    write_inert(&text, id);
    buffer_add(&text, v->violations.count ? S(" has a violation") : S(" changed"));
    if (summary.len) {
        buffer_add_byte(&text, '\n');
        write_inert(&text, summary);
    }
    buffer_add_byte(out, '{');
    json_write_member(out, "text", buffer_slice(&text));
    json_write_member(out, "case", id);
    json_write_member(out, "outcome", slice_of(outcome_names[v->outcome]));
    json_write_member(out, "summary", summary);
    write_kinds(out, v);
    buffer_printf(out, ",\"passed\":%s,\"time\":\"", v->passed ? "true" : "false");
    time_format(out, now_ns);
    buffer_add(out, S("\"}"));
}
