/* Takes messages apart into their values. */
#include "capture/cases/clues.h"

#include "core/case/document.h"
#include "core/wire/mail.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"

enum { MAX_VALUES = 4096, MAX_NESTED_DOCUMENTS = 3, MAX_STREAM_FIELDS = 16, MAX_SOCKET_MESSAGES = 64 };

static void add(struct arena *arena, value_list *values, struct value value)
{
    if (value.text.len && values->count < MAX_VALUES)
        *list_push(arena, values) = value;
}

static const struct json *parse_document(struct arena *arena, struct slice text)
{
    text = slice_trim(slice_without_bom(text));
    return text.len && (text.ptr[0] == '{' || text.ptr[0] == '[') ? json_parse(arena, text, NULL) : NULL;
}

static void walk(struct arena *arena, value_list *values, const struct json *json, struct slice name,
                 unsigned nesting)
{
    if (!json || values->count == MAX_VALUES)
        return;
    EACH_JSON (child, json)
        walk(arena, values, child, json->type == JSON_OBJECT ? child->key : name, nesting);
    struct slice text = json_text(arena, json);
    const struct json *inner = nesting < MAX_NESTED_DOCUMENTS ? parse_document(arena, text) : NULL;
    add(arena, values, (struct value){name, text, inner ? VALUE_DOCUMENT : VALUE_FIELD});
    walk(arena, values, inner, name, nesting + 1);
}

void values_of_json(struct arena *arena, value_list *values, const struct json *json)
{
    walk(arena, values, json, S(""), 0);
}

void values_of_text(struct arena *arena, value_list *values, struct slice text)
{
    const struct json *document = parse_document(arena, text);
    add(arena, values, (struct value){.text = text, .kind = document ? VALUE_DOCUMENT : VALUE_FIELD});
    values_of_json(arena, values, document);
}

struct joined {
    struct slice name;
    struct buffer text;
};

static void join_by_name(struct joined *fields, struct value piece)
{
    for (struct joined *field = fields; field < fields + MAX_STREAM_FIELDS; field++) {
        if (field->text.len == 0 || slice_equal(field->name, piece.name)) {
            field->name = piece.name;
            buffer_add(&field->text, piece.text);
            return;
        }
    }
}

/* Whatever its dialect, a stream sends the pieces of a text under one name. */
static void add_stream(struct arena *arena, value_list *values, struct slice rest, bool is_sse)
{
    struct joined fields[MAX_STREAM_FIELDS] = {0};
    value_list pieces = {0};
    while (rest.len) {
        pieces.count = 0;
        values_of_text(arena, &pieces,
                       is_sse ? sse_data(arena, sse_next_event(&rest)) : slice_cut_line(&rest));
        EACH (piece, pieces)
            if (piece->kind == VALUE_FIELD && !slice_equal(piece->text, S("[DONE]")))
                join_by_name(fields, *piece);
    }
    for (struct joined *field = fields; field < fields + MAX_STREAM_FIELDS && field->text.len; field++) {
        add(arena, values, (struct value){field->name, buffer_move(&field->text, arena), VALUE_FIELD});
        buffer_free(&field->text);
    }
}

static void add_body(struct arena *arena, value_list *values, const struct message *m)
{
    struct slice type = message_media_type(m);
    if (message_is_event_stream(m))
        add_stream(arena, values, m->body, true);
    else if (slice_is_one_of(type, "application/x-ndjson application/ndjson application/jsonl"))
        add_stream(arena, values, m->body, false);
    else if (slice_is_one_of(type, "application/x-www-form-urlencoded " MAIL_TYPE))
        values_of_json(arena, values, document_of_body(arena, m));
    else
        values_of_text(arena, values, m->body);
}

void values_of_message(struct arena *arena, value_list *values, const struct message *m)
{
    if (!m)
        return;
    for (struct slice path = target_path(m->target); path.len;)
        add(arena, values,
            (struct value){.text = url_decode(arena, slice_cut(&path, '/'), URL_PATH),
                           .kind = VALUE_SEGMENT});
    if (target_query(m->target).len)
        values_of_json(arena, values, document_of_form(arena, target_query(m->target)));
    add_body(arena, values, m);
    for (size_t i = m->messages.count - min_size(m->messages.count, MAX_SOCKET_MESSAGES);
         i < m->messages.count; i++)
        values_of_text(arena, values, m->messages.items[i].body);
}
