#include "core/wire/stencil.h"

#include "core/base/overlap.h"

static void cut_holes(struct arena *arena, struct stencil *s, const struct json *parent, hole_use *use,
                      void *user)
{
    EACH_JSON (value, parent) {
        void *used = value->type == JSON_STRING || value->type == JSON_NUMBER ? use(user, value) : NULL;
        if (used)
            *list_push(arena, &s->holes) = (struct hole){.was = value->raw, .use = used};
        if (value->first)
            cut_holes(arena, s, value, use, user);
    }
}

void stencil_cut(struct arena *arena, struct stencil *s, struct slice event, const struct json *json,
                 hole_use *use, void *user)
{
    s->text = event;
    s->holes.count = 0;
    cut_holes(arena, s, json, use, user);
}

/* These two measure the value that starts `text`, and give 0 if there is none of their kind. */

static size_t string_len(struct slice text)
{
    if (!slice_starts_with(text, S("\"")))
        return 0;
    for (size_t at = 1, escape_len;; at += escape_len) {
        at += json_plain_span(slice_from(text, at));
        if (at < text.len && text.ptr[at] == '"')
            return at + 1;
        uint32_t code_point;
        escape_len = json_read_escape(slice_from(text, at), &code_point);
        if (escape_len == 0)
            return 0;
    }
}

static size_t natural_len(struct slice text)
{
    size_t len = 0;
    while (len < text.len && is_digit(text.ptr[len]))
        len++;
    return len > 1 && text.ptr[0] == '0' ? 0 : len;
}

size_t stencil_fit(struct stencil *s, struct slice text)
{
    if (s->text.len == 0 || text.len == 0)
        return 0;
    /* What follows the last change, on either side, and how far those two agree. */
    struct slice old = s->text, new = text;
    size_t same = shared_start_len(old, new);
    EACH (hole, s->holes) {
        size_t start = (size_t)(hole->was.ptr - old.ptr), end = start + hole->was.len;
        if (same < start)
            return 0;
        hole->now = slice_at(new.ptr + start, hole->was.len);
        hole->changed = same <= end; /* only the byte after a number shows that it ends */
        if (!hole->changed)
            continue;
        new = slice_from(new, start);
        hole->now.len = hole->was.ptr[0] == '"' ? string_len(new) : natural_len(new);
        if (hole->now.len == 0)
            return 0;
        old = slice_from(old, end);
        new = slice_from(new, hole->now.len);
        same = shared_start_len(old, new);
    }
    return same == old.len ? text.len - new.len + same : 0;
}
