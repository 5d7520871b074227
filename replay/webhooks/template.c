#include "replay/webhooks/template.h"

#include "core/base/clock.h"
#include "core/case/document.h"
#include "core/wire/url.h"

struct placeholder {
    struct slice source, field; /* "answer", "items.0.sku" */
    bool is_optional;
};

/* Takes the text before the next placeholder off `rest`, and that too. False if there is no whole one. */
static bool next_placeholder(struct slice *rest, struct slice *lead, struct placeholder *found)
{
    size_t start = slice_find(*rest, S("{{"));
    struct slice inside = start == NOT_FOUND ? S("") : slice_from(*rest, start + 2);
    size_t end = slice_find(inside, S("}}"));
    if (end == NOT_FOUND)
        return false;
    *lead = slice_head(*rest, start);
    *rest = slice_from(inside, end + 2);
    found->field = slice_trim(slice_head(inside, end));
    found->is_optional = slice_ends_with(found->field, S("?"));
    found->field.len -= found->is_optional;
    found->source = slice_cut(&found->field, '.');
    return true;
}

bool template_check(struct slice text, struct error *err)
{
    struct slice lead;
    bool is_known = true;
    for (struct placeholder p; is_known && next_placeholder(&text, &lead, &p);)
        is_known = slice_is_one_of(p.source, "request answer") ||
                   (slice_is_one_of(p.source, "event") && slice_is_one_of(p.field, "id time date"));
    if (is_known && !slice_contains(text, S("{{")))
        return true;
    error_set(err, "a placeholder here is %s", is_known ? "not closed" : "not known");
    return fail_hint(err, "write {{request}}, {{request.FIELD}}, {{answer}}, {{answer.FIELD}}, {{event.id}}, "
                          "{{event.time}} or {{event.date}}");
}

static bool read_lone(struct slice text, struct placeholder *found)
{
    struct slice lead;
    return next_placeholder(&text, &lead, found) && !lead.len && !text.len;
}

bool template_is_lone(struct slice text)
{
    return read_lone(text, &(struct placeholder){0});
}

static const struct json *event_field(struct filling *f, struct slice field)
{
    if (slice_is_one_of(field, "id"))
        return document_string(f->arena, f->event_id);
    if (slice_is_one_of(field, "time"))
        return json_parse(f->arena, arena_printf(f->arena, "%lld", (long long)(f->time_ns / NS_PER_SECOND)),
                          NULL);
    AUTO_BUFFER struct buffer date = {0};
    time_format(&date, f->time_ns);
    return document_string(f->arena, buffer_move(&date, f->arena));
}

static const struct json *value_of(struct filling *f, struct placeholder p)
{
    const struct json *value;
    if (slice_is_one_of(p.source, "event"))
        value = event_field(f, p.field);
    else if (slice_is_one_of(p.source, "answer"))
        value = p.field.len ? field_at(f->arena, f->answer, p.field) : f->answer;
    else
        value = p.field.len ? request_field(&f->request, p.field) : f->request.arguments;
    f->lacked = f->lacked || (!value && !p.is_optional);
    return value;
}

/* A form's tree has no JSON text to copy, and a string's bytes need not be UTF-8. */
static void write_value(struct buffer *out, struct arena *arena, const struct json *value)
{
    if (json_is(value, JSON_STRING)) {
        json_write_string(out, json_text(arena, value));
    } else if (json_is(value, JSON_OBJECT) || json_is(value, JSON_ARRAY)) {
        buffer_add_byte(out, value->type == JSON_OBJECT ? '{' : '[');
        EACH_JSON (child, value) {
            json_write_comma(out);
            if (value->type == JSON_OBJECT) {
                json_write_string(out, json_key(arena, child));
                buffer_add_byte(out, ':');
            }
            write_value(out, arena, child);
        }
        buffer_add_byte(out, value->type == JSON_OBJECT ? '}' : ']');
    } else {
        buffer_add(out, value ? value->raw : S("null"));
    }
}

struct slice template_text(struct filling *f, struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    struct slice lead;
    for (struct placeholder p; next_placeholder(&text, &lead, &p);) {
        const struct json *value = value_of(f, p);
        buffer_add(&out, lead);
        if (json_is(value, JSON_STRING))
            buffer_add(&out, json_text(f->arena, value));
        else if (value)
            write_value(&out, f->arena, value);
    }
    buffer_add(&out, text);
    return buffer_move(&out, f->arena);
}

void template_write_json(struct buffer *out, struct filling *f, const struct yaml *node)
{
    struct placeholder lone;
    if (node->type == YAML_MAP || node->type == YAML_LIST) {
        buffer_add_byte(out, node->type == YAML_MAP ? '{' : '[');
        EACH_YAML (child, node) {
            json_write_comma(out);
            if (child->key) {
                json_write_string(out, child->key->text);
                buffer_add_byte(out, ':');
            }
            template_write_json(out, f, child);
        }
        buffer_add_byte(out, node->type == YAML_MAP ? '}' : ']');
    } else if (read_lone(node->text, &lone)) {
        write_value(out, f->arena, value_of(f, lone));
    } else if (slice_contains(node->text, S("{{"))) {
        json_write_string(out, template_text(f, node->text));
    } else {
        yaml_write_json(out, node);
    }
}

void template_write_form(struct buffer *out, struct filling *f, const struct yaml *map)
{
    EACH_YAML (member, map) {
        AUTO_BUFFER struct buffer value = {0};
        if (member->type == YAML_TEXT)
            buffer_add(&value, template_text(f, member->text));
        else if (member->type != YAML_NULL)
            template_write_json(&value, f, member);
        if (member != map->first)
            buffer_add_byte(out, '&');
        url_encode(out, member->key->text, URL_FORM);
        buffer_add_byte(out, '=');
        url_encode(out, buffer_slice(&value), URL_FORM);
    }
}
