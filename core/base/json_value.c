/* Reading values out of a parsed tree. */
#include "core/base/json.h"
#include "core/base/json_lanes.h"
#include "core/base/utf8.h"

/* No escape is shorter than what it stands for, so room for `escaped` is all that `out` needs. */
void json_unescape(struct buffer *out, struct slice escaped)
{
    if (escaped.len)
        buffer_reserve(out, escaped.len);
    while (escaped.len) {
        if (!slice_starts_with(escaped, S("\\u"))) {
            char *to = out->ptr + out->len;
            escaped = slice_from(escaped, json_unescape_by_shuffles(&to, escaped));
            struct slice plain = slice_head(escaped, slice_find_byte(escaped, '\\'));
            out->len = (size_t)((char *)mempcpy(to, plain.ptr, plain.len) - out->ptr);
            escaped = slice_from(escaped, plain.len);
        }
        uint32_t code_point;
        size_t len = json_read_escape(escaped, &code_point);
        if (len)
            utf8_encode(out, code_point);
        else
            buffer_add(out, slice_head(escaped, 1));
        escaped = slice_from(escaped, max_size(len, 1));
    }
}

static struct slice unescaped(struct arena *arena, struct slice escaped)
{
    if (slice_find_byte(escaped, '\\') == NOT_FOUND)
        return escaped;
    struct buffer text = {.ptr = arena_bytes(arena, escaped.len + 1), .capacity = escaped.len};
    json_unescape(&text, escaped);
    text.ptr[text.len] = '\0';
    return buffer_slice(&text);
}

struct slice json_text(struct arena *arena, const struct json *value)
{
    if (json_is(value, JSON_STRING)) {
        struct slice inside = slice_between(value->raw, 1, value->raw.len - 1);
        return value->text_is_plain ? inside : unescaped(arena, inside);
    }
    return json_is(value, JSON_NUMBER) ? value->raw : (struct slice){0};
}

struct slice json_key(struct arena *arena, const struct json *member)
{
    if (!member)
        return (struct slice){0};
    return member->key_is_plain ? member->key : unescaped(arena, member->key);
}

static bool spells(struct slice escaped, struct slice text)
{
    AUTO_ARENA struct arena scratch = {0};
    return escaped.len >= text.len && slice_equal(unescaped(&scratch, escaped), text);
}

const struct json *json_named(const struct json *object, struct slice key)
{
    EACH_JSON (member, json_is(object, JSON_OBJECT) ? object : NULL)
        if (member->key_is_plain ? slice_equal(member->key, key) : spells(member->key, key))
            return member;
    return NULL;
}

const struct json *json_path(const struct json *root, const char *path)
{
    for (struct slice rest = slice_of(path); root && rest.len;) {
        struct slice step = slice_cut(&rest, '.');
        uint64_t index;
        if (root->type == JSON_ARRAY && slice_to_u64(step, &index))
            for (root = root->first; root && index > 0; index--)
                root = root->next;
        else
            root = json_named(root, step);
    }
    return root;
}

bool json_to_int(const struct json *value, int64_t *number)
{
    if (!json_is(value, JSON_NUMBER))
        return false;
    struct slice digits = value->raw;
    bool negative = slice_skip(&digits, S("-"));
    uint64_t magnitude;
    if (!slice_to_u64(digits, &magnitude) || magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *number = (int64_t)(negative ? -magnitude : magnitude);
    return true;
}
