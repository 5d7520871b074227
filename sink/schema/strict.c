#include "sink/schema/strict.h"

#include "core/base/codec.h"
#include "sink/schema/shape.h"

enum { MAX_CHOICES = 16 };

static bool has_any_of(struct slice text, struct slice bytes)
{
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] <= ' ' || text.ptr[i] > '~' || slice_find_byte(bytes, text.ptr[i]) != NOT_FOUND)
            return true;
    return false;
}

static bool stretches_format(struct arena *arena, struct slice format, const struct json *value)
{
    struct slice text = json_text(arena, value);
    int64_t number;
    if (value->type == JSON_NUMBER)
        return slice_equal(format, S("int32")) && (!json_to_int(value, &number) || number != (int32_t)number);
    if (value->type != JSON_STRING)
        return false;
    if (slice_equal(format, S("email")))
        return !slice_contains(slice_from(text, slice_find_byte(text, '@')), S("."));
    if (slice_is_one_of(format, "uri-reference uri-template"))
        return has_any_of(text, slice_equal(format, S("uri-template")) ? S("\"'<>\\^`|") : S("<>\\^`|{}"));
    if (slice_equal(format, S("url")))
        return !slice_starts_with(text, S("http")) || !slice_contains(text, S(".")) ||
               has_any_of(text, S(""));
    if (slice_equal(format, S("duration")))
        return !slice_starts_with(text, S("P"));
    AUTO_BUFFER struct buffer bytes = {0};
    return slice_equal(format, S("byte")) &&
           (text.len % 4 || has_any_of(text, S("-_")) || !base64_decode(&bytes, text));
}

static bool is_stretched(const struct schemas *schemas, struct arena *arena, const struct json *schema,
                         const struct json *value)
{
    if (!schema)
        return false;
    EACH_JSON (child, value) {
        const struct json *own = value->type == JSON_ARRAY
                                     ? schema_element(schemas, schema)
                                     : schema_member(schemas, schema, json_key(arena, child));
        if (is_stretched(schemas, arena, own, child))
            return true;
    }
    if (value->type >= JSON_ARRAY)
        return false;
    for (size_t choice = 0, choices = 1; choice < min_size(choices, MAX_CHOICES); choice++) {
        struct shape shape = shape_of(schemas, arena, (schema_list){&schema, 1, 1}, choice, true);
        choices = max_size(choices, shape.choices);
        if (value->type == JSON_NULL
                ? shape_takes_null(&shape)
                : !stretches_format(arena, json_text(arena, shape_get(&shape, "format")), value))
            return false;
    }
    return true;
}

bool schema_is_stretched(const struct schemas *schemas, const struct json *schema, const struct json *value)
{
    AUTO_ARENA struct arena arena = {0};
    return value && is_stretched(schemas, &arena, schema, value);
}

void write_compactly(struct buffer *out, const struct json *value)
{
    if (value->type < JSON_ARRAY) {
        buffer_add(out, value->raw);
        return;
    }
    bool is_object = value->type == JSON_OBJECT;
    buffer_add_byte(out, is_object ? '{' : '[');
    EACH_JSON (child, value) {
        json_write_comma(out);
        if (is_object) {
            buffer_add_byte(out, '"');
            buffer_add(out, child->key);
            buffer_add(out, S("\":"));
        }
        write_compactly(out, child);
    }
    buffer_add_byte(out, is_object ? '}' : ']');
}
