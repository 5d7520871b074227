/* A parsed tree accounts for every byte of its text, and any text can be written as a string. */
#include "core/base/json.h"
#include "core/base/utf8.h"
#include "tests/support/fuzz.h"

static void check_string(struct arena *arena, struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    json_write_string(&out, text);
    const struct json *value = json_parse(arena, buffer_slice(&out), NULL);
    assert(json_is(value, JSON_STRING) && utf8_is_valid(buffer_slice(&out)));
    assert(slice_equal(json_text(arena, value), text) == utf8_is_valid(text));
}

/* Takes `token` off `rest`, after any white space. */
static void expect(struct slice *rest, struct slice token)
{
    *rest = slice_trim(*rest);
    bool found = slice_skip(rest, token);
    assert(found);
}

static void check_value(struct arena *arena, const struct json *value)
{
    bool object = value->type == JSON_OBJECT;
    if (!object && value->type != JSON_ARRAY) {
        const struct json *alone = json_parse(arena, value->raw, NULL);
        assert(json_is(alone, value->type) && slice_equal(alone->raw, value->raw));
        check_string(arena, json_text(arena, value));
        return;
    }
    struct slice rest = value->raw;
    size_t count = 0;
    expect(&rest, object ? S("{") : S("["));
    EACH_JSON (child, value) {
        if (count++)
            expect(&rest, S(","));
        if (object) {
            expect(&rest, slice_at(child->key.ptr - 1, child->key.len + 2));
            expect(&rest, S(":"));
            check_string(arena, json_key(arena, child));
        }
        expect(&rest, child->raw);
        assert(rest.ptr == child->raw.ptr + child->raw.len);
        check_value(arena, child);
    }
    expect(&rest, object ? S("}") : S("]"));
    assert(rest.len == 0 && count == value->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice text = slice_at(data, size);
    struct error err;
    const struct json *root = json_parse(&arena, text, &err);
    if (root) {
        assert(slice_equal(root->raw, slice_trim(slice_without_bom(text))));
        check_value(&arena, root);
    } else {
        assert(slice_starts_with(slice_of(err.cause), S("bad JSON at ")));
    }
    check_string(&arena, text);
    return 0;
}
