#include "core/base/yaml_write.h"

#include "core/base/map.h"
#include "core/base/utf8.h"

/* YAML looks only 1024 characters ahead for a key's colon. */
enum { LINE_BYTES = 100, INDENT = 2, MAX_IMPLICIT_KEY_BYTES = 1000 };

/* Controls, line breaks, byte order marks, and what is invisible or turns the direction of writing. */
static bool needs_escape(uint32_t c)
{
    return c < 0x20 || (c >= 0x7F && c <= 0xA0) || c == 0x61C || (c >= 0x200B && c <= 0x200F) ||
           (c >= 0x2028 && c <= 0x202E) || (c >= 0x2060 && c <= 0x206F) || c == 0xFEFF || c == 0xFFFE ||
           c == 0xFFFF || (c >= 0xE0000 && c <= 0xE007F);
}

static void write_escaped(struct buffer *out, struct slice text, bool is_quoted)
{
    while (text.len) {
        uint32_t c = 0;
        size_t len = utf8_decode(text, &c);
        text = slice_from(text, max_size(len, 1));
        if (len == 0 || c == 0)
            utf8_encode(out, UTF8_REPLACEMENT);
        else if (c == '\n' || c == '\r' || c == '\t')
            buffer_add(out, c == '\n' ? S("\\n") : c == '\r' ? S("\\r") : S("\\t"));
        else if (needs_escape(c))
            buffer_printf(out, c > 0xFFFF ? "\\U%08X" : "\\u%04X", c);
        else if (is_quoted && (c == '"' || c == '\\'))
            buffer_printf(out, "\\%c", (char)c);
        else
            utf8_encode(out, c);
    }
}

static bool may_be_plain(struct slice text)
{
    if (text.len == 0 || !(is_alpha(text.ptr[0]) || text.ptr[0] == '/' || text.ptr[0] == '_') ||
        text.ptr[text.len - 1] == ' ' || slice_is_one_of(text, "null true false yes no on off y n"))
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (!is_alnum(text.ptr[i]) && slice_find_byte(S(" _-./@+=*()'!$%;"), text.ptr[i]) == NOT_FOUND)
            return false;
    return true;
}

void yaml_write_text(struct buffer *out, struct slice text)
{
    struct slice quote = may_be_plain(text) ? S("") : S("\"");
    buffer_add(out, quote);
    write_escaped(out, text, true);
    buffer_add(out, quote);
}

void yaml_write_text_member(struct buffer *out, const char *key, struct slice text)
{
    if (text.len == 0)
        return;
    buffer_printf(out, "%s: ", key);
    yaml_write_text(out, text);
    buffer_add_byte(out, '\n');
}

void yaml_write_comment(struct buffer *out, struct slice text)
{
    buffer_add(out, text.len ? S("# ") : S("#"));
    write_escaped(out, text, false);
    buffer_add_byte(out, '\n');
}

struct child {
    struct slice key; /* as it is written; empty for an element */
    const struct json *value;
};

typedef LIST(struct child) child_list;

static struct slice written_text(struct arena *scratch, struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    yaml_write_text(&out, text);
    return buffer_move(&out, scratch);
}

static child_list children_of(struct arena *scratch, const struct json *parent)
{
    AUTO_MAP struct map by_key = {0};
    child_list children = {arena_array(scratch, struct child, parent->count), 0, parent->count};
    EACH_JSON (value, parent) {
        struct slice key =
            parent->type == JSON_OBJECT ? written_text(scratch, json_key(scratch, value)) : S("");
        struct child *child = key.len ? map_get(&by_key, key) : NULL;
        child = child ? child : &children.items[children.count++];
        *child = (struct child){key, value};
        if (key.len)
            map_put(&by_key, key, child);
    }
    return children;
}

/* Gives up once `out` is longer than `limit`. */
static bool write_flow(struct buffer *out, const struct json *value, size_t limit)
{
    AUTO_ARENA struct arena scratch = {0};
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT) {
        (value->type == JSON_STRING ? yaml_write_text : buffer_add)(
            out, value->type == JSON_STRING ? json_text(&scratch, value) : value->raw);
        return out->len <= limit;
    }
    child_list children = children_of(&scratch, value);
    buffer_add_byte(out, value->type == JSON_ARRAY ? '[' : '{');
    EACH (child, children) {
        buffer_printf(out, "%s%.*s%s", child == children.items ? "" : ", ", FMT(child->key),
                      child->key.len ? ": " : "");
        if (!write_flow(out, child->value, limit))
            return false;
    }
    buffer_add_byte(out, value->type == JSON_ARRAY ? ']' : '}');
    return out->len <= limit;
}

/* A list of maps reads, and differs, best with a line for each. */
static bool holds_list_of_maps(const struct json *value)
{
    EACH_JSON (child, value)
        if ((value->type == JSON_ARRAY && child->first) || holds_list_of_maps(child))
            return true;
    return false;
}

/* Starts at column `indent`, and ends its last line. */
static void write_child(struct buffer *out, struct child child, size_t indent)
{
    size_t limit = out->len + LINE_BYTES - min_size(indent, LINE_BYTES);
    if (child.key.len > MAX_IMPLICIT_KEY_BYTES)
        buffer_printf(out, "? %.*s\n%*s:", FMT(child.key), (int)indent, "");
    else
        buffer_printf(out, "%.*s%c", FMT(child.key), child.key.len ? ':' : '-');
    size_t start = out->len;
    buffer_add_byte(out, ' ');
    if (!holds_list_of_maps(child.value) &&
        write_flow(out, child.value, child.value->first ? limit : SIZE_MAX)) {
        buffer_add_byte(out, '\n');
        return;
    }
    out->len = start;
    AUTO_ARENA struct arena scratch = {0};
    child_list children = children_of(&scratch, child.value);
    buffer_add_byte(out, child.key.len ? '\n' : ' ');
    EACH (inner, children) {
        if (child.key.len || inner != children.items)
            buffer_printf(out, "%*s", (int)(indent + INDENT), "");
        write_child(out, *inner, indent + INDENT);
    }
}

void yaml_write_member(struct buffer *out, struct slice key, const struct json *value)
{
    AUTO_ARENA struct arena scratch = {0};
    write_child(out, (struct child){written_text(&scratch, key), value}, 0);
}
