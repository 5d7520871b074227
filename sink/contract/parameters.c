/* Reads a request's path, query, header and cookie parameters in their styles, and checks them. */
#include "core/case/arguments.h"
#include "core/wire/credential.h"
#include "core/wire/url.h"
#include "sink/contract/model.h"

enum { MAX_UNDOCUMENTED = 256, MAX_NESTING = 4 };

void add_misfit(struct request_check *check, enum misfit_kind kind, struct slice field, struct slice problem)
{
    const char *keyword = kind == MISFIT_MISSING   ? "required"
                          : kind == MISFIT_UNKNOWN ? "additionalProperties"
                                                   : "content";
    *list_push(check->arena, &check->misfits) = (struct misfit){kind, field, problem, field, keyword};
}

static struct slice within(struct arena *arena, struct slice whole, struct slice part)
{
    if (whole.len == 0)
        return part.len ? part : S(FIELD_BODY);
    return arena_printf(arena, "%.*s%s%.*s", FMT(whole), part.len && part.ptr[0] != '[' ? "." : "",
                        FMT(part));
}

/* It surveys, so that misfits which the caller excuses cannot crowd out one that matters. */
void check_value(struct request_check *check, struct slice field, const struct json *schema,
                 const struct json *value, bool from_text)
{
    struct schema_check how = {IN_REQUEST, from_text, check->finds_undocumented,
                               .skips_read_only = !check->finds_undocumented, .surveys = true};
    misfit_list misfits = schema_check(check->contract->schemas, check->arena, schema, value, how);
    EACH (misfit, misfits) {
        misfit->field = within(check->arena, field, misfit->field);
        misfit->shape = within(check->arena, field, misfit->shape);
        *list_push(check->arena, &check->misfits) = *misfit;
    }
}

static bool says(const struct json *object, const char *key, const char *words)
{
    AUTO_ARENA struct arena scratch = {0};
    return slice_is_one_of(json_text(&scratch, json_get(object, key)), words);
}

static bool explodes(const struct json *style, bool by_default)
{
    const struct json *flag = json_get(style, "explode");
    return flag ? flag->type == JSON_TRUE : by_default;
}

char list_separator(const struct contract *contract, const struct json *style, bool explodes_by_default)
{
    const char *key = contract->is_swagger ? "collectionFormat" : "style";
    if (says(style, key, "ssv spaceDelimited"))
        return ' ';
    if (says(style, key, "pipes pipeDelimited"))
        return '|';
    if (says(style, key, "tsv"))
        return '\t';
    bool repeats =
        contract->is_swagger ? says(style, key, "multi") : explodes_by_default && explodes(style, true);
    return repeats ? 0 : ',';
}

/* Whether the schema, or one of its branches, asks for this type in so many words. */
static bool names_type(const struct schemas *schemas, const struct json *schema, const char *type, int depth)
{
    AUTO_ARENA struct arena scratch = {0};
    schema = schema_resolve(schemas, schema);
    if (says(schema, "type", type))
        return true;
    EACH_JSON (keyword, depth < MAX_NESTING ? schema : NULL) {
        bool has_branches = slice_is_one_of(keyword->key, "allOf anyOf oneOf");
        EACH_JSON (item, has_branches || slice_equal(keyword->key, S("type")) ? keyword : NULL)
            if (has_branches ? names_type(schemas, item, type, depth + 1)
                             : slice_is_one_of(json_text(&scratch, item), type))
                return true;
    }
    return false;
}

static bool only_takes(const struct contract *contract, const struct json *schema, const char *type)
{
    return names_type(contract->schemas, schema, type, 0) &&
           !names_type(contract->schemas, schema, "string", 0);
}

/* "a,b", or for an object "k,v,l,w" or "k=v,l=w". */
static void write_split(struct buffer *out, struct slice text, char separator, bool is_object)
{
    buffer_add_byte(out, is_object ? '{' : '[');
    while (text.len) {
        struct slice item = slice_trim(slice_cut(&text, separator));
        json_write_comma(out);
        if (is_object) {
            bool is_pair = slice_contains(item, S("="));
            json_write_string(out, slice_cut(&item, '='));
            buffer_add_byte(out, ':');
            item = is_pair ? item : slice_cut(&text, separator);
        }
        json_write_string(out, item);
    }
    buffer_add_byte(out, is_object ? '}' : ']');
}

void write_unfolded(const struct contract *contract, struct buffer *out, const struct json *schema,
                    struct slice text, char separator)
{
    AUTO_ARENA struct arena scratch = {0};
    bool is_list = only_takes(contract, schema, "array"), is_object = only_takes(contract, schema, "object");
    const struct json *json = is_list || is_object ? json_parse(&scratch, text, NULL) : NULL;
    if (json && json->type >= JSON_ARRAY)
        buffer_add(out, json->raw);
    else if (separator && (is_list || (is_object && slice_find_byte(text, separator) != NOT_FOUND) ||
                           (is_object && slice_contains(text, S("=")))))
        write_split(out, text, separator, !is_list);
    else
        json_write_string(out, text);
}

void write_indexed(const struct contract *contract, struct buffer *out, const struct json *schema,
                   const struct json *list)
{
    if (!names_type(contract->schemas, schema, "object", 0) ||
        names_type(contract->schemas, schema, "array", 0)) {
        buffer_add(out, list->raw);
        return;
    }
    size_t index = 0;
    buffer_add_byte(out, '{');
    EACH_JSON (item, list) {
        json_write_comma(out);
        buffer_printf(out, "\"%zu\":%.*s", index++, FMT(item->raw));
    }
    buffer_add_byte(out, '}');
}

static const struct json *unfolded(const struct request_check *check, const struct parameter *parameter,
                                   struct slice text, char separator)
{
    AUTO_BUFFER struct buffer json = {0};
    const struct json *media = json_first(json_get(parameter->whole, "content"));
    const struct json *value =
        media && media_is_json(media->key) ? json_parse(check->arena, text, NULL) : NULL;
    if (value || !text.ptr)
        return value;
    write_unfolded(check->contract, &json, parameter->schema, text, separator);
    return json_parse(check->arena, buffer_move(&json, check->arena), NULL);
}

static const struct json *in_path(const struct request_check *check, const struct parameter *parameter)
{
    struct slice text =
        path_value(check->contract, check->arena, check->endpoint, check->request, parameter->name);
    char separator = list_separator(check->contract, parameter->whole, false);
    bool exploded = explodes(parameter->whole, false);
    if (says(parameter->whole, "style", "label") && slice_skip(&text, S(".")) && exploded)
        separator = '.';
    if (!says(parameter->whole, "style", "matrix") || !slice_skip(&text, S(";")))
        return unfolded(check, parameter, text, separator);
    AUTO_BUFFER struct buffer items = {0};
    while (text.len) {
        struct slice item = slice_cut(&text, ';');
        slice_skip(&item, arena_printf(check->arena, "%.*s=", FMT(parameter->name)));
        buffer_printf(&items, "%s%.*s", items.len ? "," : "", FMT(item));
    }
    return unfolded(check, parameter, arena_copy(check->arena, buffer_slice(&items)), ',');
}

static const struct json *in_header(const struct request_check *check, const struct parameter *parameter)
{
    struct slice text = message_header(check->request, arena_copy(check->arena, parameter->name).ptr);
    return unfolded(check, parameter, text, list_separator(check->contract, parameter->whole, false));
}

static const struct json *in_cookie(const struct request_check *check, const struct parameter *parameter)
{
    EACH (header, check->request->headers)
        for (struct slice rest = slice_is_one_of(header->name, "cookie") ? header->value : S(""); rest.len;) {
            struct slice value = slice_trim(slice_cut(&rest, ';'));
            if (slice_equal(slice_cut(&value, '='), parameter->name))
                return unfolded(check, parameter,
                                value.len ? url_decode(check->arena, value, URL_PATH) : S(""), ',');
        }
    return NULL;
}

static bool is_bracketed(struct slice field, struct slice name)
{
    return slice_skip(&field, name) && slice_starts_with(field, S("[")) && slice_ends_with(field, S("]"));
}

/* In the default style, each member of an object is a field of the query. */
static bool is_spread(const struct request_check *check, const struct parameter *parameter)
{
    return !json_get(parameter->whole, "content") && !says(parameter->whole, "style", "deepObject") &&
           explodes(parameter->whole, true) && only_takes(check->contract, parameter->schema, "object");
}

static bool is_spread_member(const struct request_check *check, const struct parameter *parameter,
                             struct slice field)
{
    bool takes_any = !json_get(parameter->schema, "properties") && !json_get(parameter->schema, "allOf");
    EACH (other, check->endpoint->parameters)
        takes_any &= other->place != IN_QUERY ||
                     !(slice_equal(field, other->name) || is_bracketed(field, other->name));
    return takes_any || schema_member(check->contract->schemas, parameter->schema, slice_cut(&field, '['));
}

/* Gathers the parameter's fields into a form of their own, under the name "v". Its name may hold brackets. */
static const struct json *in_query(const struct request_check *check, const struct parameter *parameter)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer form = {0};
    bool spread = is_spread(check, parameter);
    for (struct slice rest = target_query(check->request->target), name, value;
         form_next(&rest, &name, &value);) {
        name = url_decode(&scratch, name, URL_FORM);
        if (slice_equal(name, parameter->name) || is_bracketed(name, parameter->name)) {
            buffer_add(&form, S("&v"));
            name = slice_from(name, parameter->name.len);
        } else if (spread && is_spread_member(check, parameter, name)) {
            struct slice member = slice_head(name, slice_find_byte(name, '['));
            buffer_add(&form, S("&v"));
            name = arena_printf(&scratch, "[%.*s]%.*s", FMT(member), FMT(slice_from(name, member.len)));
        } else {
            continue;
        }
        url_encode(&form, name, URL_FORM);
        buffer_printf(&form, "=%.*s", FMT(value));
    }
    const struct json *value =
        form.len ? json_get(arguments_of_form(check->arena, buffer_slice(&form)), "v") : NULL;
    if (!json_is(value, JSON_STRING))
        return value;
    return unfolded(check, parameter, json_text(check->arena, value),
                    list_separator(check->contract, parameter->whole, true));
}

static bool is_credential(const struct contract *contract, struct slice name)
{
    EACH (key_name, contract->key_names)
        if (slice_equal_nocase(*key_name, name))
            return true;
    return is_credential_name(name);
}

static void check_parameter(struct request_check *check, const struct parameter *parameter)
{
    static const struct {
        const char *prefix;
        const struct json *(*read)(const struct request_check *check, const struct parameter *parameter);
    } places[] = {[IN_PATH] = {"path ", in_path},
                  [IN_QUERY] = {"?", in_query},
                  [IN_HEADER] = {"header ", in_header},
                  [IN_COOKIE] = {"cookie ", in_cookie}};
    /* OpenAPI says to ignore the first two, and the others are the transport's. */
    if ((parameter->place != IN_PATH && is_credential(check->contract, parameter->name)) ||
        (parameter->place == IN_HEADER &&
         slice_is_one_of(parameter->name, "accept content-type content-length host")))
        return;
    const struct json *value = places[parameter->place].read(check, parameter);
    struct slice field =
        arena_printf(check->arena, "%s%.*s", places[parameter->place].prefix, FMT(parameter->name));
    if (!value && parameter->required && parameter->place != IN_PATH)
        add_misfit(check, MISFIT_MISSING, field, S("is required"));
    if (!value || (slice_equal(value->raw, S("\"\"")) &&
                   json_is(json_get(parameter->whole, "allowEmptyValue"), JSON_TRUE)))
        return;
    check_value(check, field, parameter->schema, value, true);
}

static bool is_documented(const struct request_check *check, struct slice field)
{
    EACH (parameter, check->endpoint->parameters)
        if (parameter->place == IN_QUERY &&
            (slice_equal(field, parameter->name) || is_bracketed(field, parameter->name) ||
             (is_spread(check, parameter) && is_spread_member(check, parameter, field))))
            return true;
    return is_credential(check->contract, field);
}

static void find_undocumented(struct request_check *check)
{
    AUTO_MAP struct map seen = {0};
    for (struct slice rest = target_query(check->request->target), name, value;
         form_next(&rest, &name, &value);) {
        name = url_decode(check->arena, name, URL_FORM);
        if (check->misfits.count < MAX_UNDOCUMENTED && !map_get(&seen, name) && !is_documented(check, name))
            add_misfit(check, MISFIT_UNKNOWN, arena_printf(check->arena, "?%.*s", FMT(name)),
                       S("is not documented"));
        map_put(&seen, name, check);
    }
}

void check_parameters(struct request_check *check)
{
    EACH (parameter, check->endpoint->parameters)
        check_parameter(check, parameter);
    if (check->finds_undocumented)
        find_undocumented(check);
}
