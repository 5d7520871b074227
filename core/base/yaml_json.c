#include "core/base/json.h"
#include "core/base/yaml.h"

static bool is_json_number(struct slice text)
{
    AUTO_ARENA struct arena scratch = {0};
    return text.len && (is_digit(text.ptr[0]) || text.ptr[0] == '-') &&
           json_is(json_parse(&scratch, text, NULL), JSON_NUMBER);
}

void yaml_write_plain_as_json(struct buffer *out, struct slice text)
{
    if (text.len == 0 || slice_is_one_of(text, "~ null"))
        buffer_add(out, S("null"));
    else if (slice_is_one_of(text, "true false"))
        buffer_add(out, to_lower(text.ptr[0]) == 't' ? S("true") : S("false"));
    else if (is_json_number(text))
        buffer_add(out, text);
    else
        json_write_string(out, text);
}

void yaml_write_json(struct buffer *out, const struct yaml *value)
{
    if (value->type == YAML_NULL || value->type == YAML_TEXT) {
        (value->type == YAML_NULL || value->is_plain ? yaml_write_plain_as_json
                                                     : json_write_string)(out, value->text);
        return;
    }
    buffer_add_byte(out, value->type == YAML_MAP ? '{' : '[');
    EACH_YAML (child, value) {
        json_write_comma(out);
        if (child->key) {
            json_write_string(out, child->key->text);
            buffer_add_byte(out, ':');
        }
        yaml_write_json(out, child);
    }
    buffer_add_byte(out, value->type == YAML_MAP ? '}' : ']');
}
