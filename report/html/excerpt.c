#include "report/html/excerpt.h"

#include "core/base/utf8.h"

enum { MIN_SHARED_BYTES = 48 };

bool excerpt_has_room(struct excerpt *e)
{
    bool has_room = e->out->len < e->stop_at;
    e->lost_items |= !has_room;
    return has_room;
}

static void begin_value(struct excerpt *e, const char *key)
{
    if (key)
        json_write_key(e->out, key);
    else
        json_write_comma(e->out);
}

void excerpt_open(struct excerpt *e, const char *key, char bracket)
{
    begin_value(e, key);
    buffer_add_byte(e->out, bracket);
}

void excerpt_close(struct excerpt *e, char bracket)
{
    buffer_add_byte(e->out, bracket);
}

void excerpt_text(struct excerpt *e, const char *key, struct slice text)
{
    if (text.len == 0)
        return;
    struct slice kept = utf8_head(text, e->text_bytes);
    begin_value(e, key);
    json_write_string(e->out, kept);
    if (kept.len < text.len) {
        e->out->len--; /* the closing quote */
        buffer_printf(e->out, "… [%zu more bytes]\"", text.len - kept.len);
    }
}

void excerpt_body(struct excerpt *e, const char *key, struct slice text)
{
    if (text.len < MIN_SHARED_BYTES) {
        excerpt_text(e, key, text);
        return;
    }
    excerpt_open(e, key, '{');
    size_t *number = map_get(e->said, text);
    if (!number) {
        number = arena_new(e->scratch, size_t);
        *number = e->said->count + 1;
        map_put(e->said, arena_copy(e->scratch, text), number);
        excerpt_text(e, "text", text);
    }
    excerpt_number(e, "n", *number);
    excerpt_close(e, '}');
}

void excerpt_texts(struct excerpt *e, const char *key, slice_list texts)
{
    if (texts.count == 0)
        return;
    excerpt_open(e, key, '[');
    EACH_THAT_FITS (text, texts, e)
        excerpt_text(e, NULL, *text);
    excerpt_close(e, ']');
}

void excerpt_number(struct excerpt *e, const char *key, uint64_t number)
{
    if (number == 0)
        return;
    begin_value(e, key);
    buffer_printf(e->out, "%llu", (unsigned long long)number);
}

void excerpt_flag(struct excerpt *e, const char *key, bool is_set)
{
    if (!is_set)
        return;
    begin_value(e, key);
    buffer_add(e->out, S("true"));
}

void excerpt_money(struct excerpt *e, const char *key, struct money value)
{
    if (value.amount.len == 0)
        return;
    excerpt_open(e, key, '{');
    excerpt_text(e, "amount", value.amount);
    excerpt_text(e, "currency", value.currency);
    excerpt_close(e, '}');
}
