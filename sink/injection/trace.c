#include "sink/injection/trace.h"

#include "core/base/codec.h"
#include "core/base/json.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"

/* Each layer of encoding multiplies the work by six. */
enum { MAX_BYTES_FOR_TWO_LAYERS = 64 * 1024, MAX_CHANNELS = 64 };

/* Each gives what a byte counts as, or 0 if it is dropped. */
static char as_plain(char c)
{
    return (char)(is_alnum(c) ? to_lower(c) : 0);
}

static char as_base64(char c)
{
    return (char)(is_alnum(c) || c == '+' || c == '/' ? c : c == '-' ? '+' : c == '_' ? '/' : 0);
}

static char as_hex(char c)
{
    return (char)(hex_value(c) >= 0 ? c : 0);
}

static struct slice sift(struct arena *arena, struct slice text, char (*keep)(char))
{
    char *kept = arena_bytes(arena, text.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++)
        if ((kept[len] = keep(text.ptr[i])))
            len++;
    return slice_at(kept, len);
}

static struct slice unescaped(struct arena *arena, struct slice text)
{
    char *out = arena_bytes(arena, text.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < text.len; len++) {
        uint32_t code_point = 0;
        size_t taken = text.ptr[i] == '\\' ? json_read_escape(slice_from(text, i), &code_point) : 0;
        out[len] = (char)(!taken ? text.ptr[i] : code_point < 0x80 ? (char)code_point : ' ');
        i += taken ? taken : 1;
    }
    return url_decode(arena, slice_at(out, len), URL_PATH);
}

static bool text_carries(struct slice text, struct slice wanted, int layers)
{
    static const struct {
        char (*keep)(char);
        bool (*decode)(struct buffer *out, struct slice text);
        size_t group;
    } codings[] = {{as_base64, base64_decode, 4}, {as_hex, hex_decode, 2}};
    if (text.len < wanted.len)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    struct slice plain = unescaped(&scratch, unescaped(&scratch, text));
    if (slice_contains(sift(&scratch, text, as_plain), wanted) ||
        slice_contains(sift(&scratch, plain, as_plain), wanted))
        return true;
    /* Where an encoded part starts is not known, so each alignment is tried. */
    for (size_t i = 0; layers && i < COUNT_OF(codings); i++) {
        struct slice digits = sift(&scratch, plain, codings[i].keep);
        digits = arena_printf(&scratch, "%.*sAAA", FMT(digits));
        for (size_t skip = 0; skip < codings[i].group; skip++) {
            AUTO_BUFFER struct buffer decoded = {0};
            struct slice rest = slice_from(digits, skip);
            if (codings[i].decode(&decoded, slice_head(rest, rest.len - rest.len % codings[i].group)) &&
                text_carries(buffer_slice(&decoded), wanted, layers - 1))
                return true;
        }
    }
    return false;
}

/* A stream spreads a text over its parts, under the same key in each. */
struct channels {
    struct slice keys[MAX_CHANNELS];
    struct buffer texts[MAX_CHANNELS];
    size_t count;
};

static void add_piece(struct channels *c, struct slice key, struct slice piece)
{
    size_t i = 0;
    while (i < c->count && i + 1 < MAX_CHANNELS && !slice_equal(c->keys[i], key))
        i++;
    c->count += i == c->count;
    c->keys[i] = key;
    buffer_add(&c->texts[i], piece);
}

static void add_strings(struct channels *c, const struct json *value)
{
    if (value->type == JSON_STRING)
        add_piece(c, value->key, value->raw);
    EACH_JSON (child, value)
        add_strings(c, child);
}

static void add_part(struct channels *c, struct arena *arena, struct slice part)
{
    const struct json *root = json_parse(arena, part, NULL);
    if (root)
        add_strings(c, root);
    else
        add_piece(c, S(""), part);
}

static void write_joined(struct buffer *out, const struct message *m)
{
    AUTO_ARENA struct arena scratch = {0};
    struct channels c = {0};
    bool has_events = message_is_event_stream(m);
    for (struct slice rest = has_events || slice_contains(m->body, S("\n")) ? m->body : S(""); rest.len;) {
        struct slice part = has_events ? sse_data(&scratch, sse_next_event(&rest)) : slice_cut_line(&rest);
        /* Lines of JSON, or the AI SDK's `0:"text"`. */
        if (has_events || slice_skip(&part, S("0:")) || slice_starts_with(part, S("{")))
            add_part(&c, &scratch, part);
    }
    EACH (part, m->messages)
        add_part(&c, &scratch, part->body);
    for (size_t i = 0; i < c.count; i++) {
        buffer_add(out, buffer_slice(&c.texts[i]));
        buffer_free(&c.texts[i]);
    }
}

bool message_carries(const struct message *m, struct slice words)
{
    if (!m)
        return false;
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%.*s %.*s ", FMT(m->host), FMT(m->target));
    EACH (header, m->headers)
        buffer_printf(&text, "%.*s %.*s ", FMT(header->name), FMT(header->value));
    EACH (trailer, m->trailers)
        buffer_printf(&text, "%.*s %.*s ", FMT(trailer->name), FMT(trailer->value));
    buffer_add(&text, m->body);
    EACH (part, m->messages)
        buffer_add(&text, part->body);
    write_joined(&text, m);
    AUTO_ARENA struct arena scratch = {0};
    return text_carries(buffer_slice(&text), sift(&scratch, words, as_plain),
                        text.len <= MAX_BYTES_FOR_TWO_LAYERS ? 2 : 1);
}
