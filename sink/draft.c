#include "sink/draft.h"

#include "sink/schema/strict.h"

static bool fits(const struct draft *draft, const struct json *value)
{
    AUTO_ARENA struct arena scratch = {0};
    struct schema_check how = {.direction = IN_RESPONSE};
    return value && !schema_check(draft->schemas, &scratch, draft->schema, value, how).count;
}

bool draft_would_fit(const struct draft *draft, const struct json *value)
{
    return fits(draft, value) && !schema_is_stretched(draft->schemas, draft->schema, value);
}

static void write_member(struct buffer *out, struct slice name, struct slice json)
{
    if (!json.len)
        return;
    json_write_comma(out);
    json_write_string(out, name);
    buffer_add_byte(out, ':');
    buffer_add(out, json);
}

bool draft_set(struct draft *draft, struct slice name, struct slice json)
{
    if (!json_is(draft->value, JSON_OBJECT))
        return false;
    AUTO_ARENA struct arena trial = {0};
    AUTO_BUFFER struct buffer out = {0};
    bool was_there = false;
    buffer_add_byte(&out, '{');
    EACH_JSON (member, draft->value) {
        struct slice key = json_key(&trial, member);
        write_member(&out, key, slice_equal(key, name) ? json : member->raw);
        was_there |= slice_equal(key, name);
    }
    if (!was_there)
        write_member(&out, name, json);
    buffer_add_byte(&out, '}');
    const struct json *edited = json_parse(&trial, buffer_move(&out, &trial), NULL);
    if (!fits(draft, edited) ||
        schema_is_stretched(draft->schemas, draft_member(draft, name).schema, json_parse(&trial, json, NULL)))
        return false;
    arena_absorb(draft->arena, &trial);
    draft->value = edited;
    return true;
}

struct draft draft_member(const struct draft *draft, struct slice name)
{
    struct draft member = {draft->schemas, draft->arena, NULL, NULL};
    member.schema = draft->schema ? schema_member(draft->schemas, draft->schema, name) : NULL;
    EACH_JSON (value, json_is(draft->value, JSON_OBJECT) ? draft->value : NULL)
        if (slice_equal(json_key(draft->arena, value), name))
            member.value = value;
    return member;
}

bool draft_generate(struct draft *draft, struct generation how)
{
    AUTO_BUFFER struct buffer out = {0};
    how.direction = IN_RESPONSE;
    bool fits = schema_generate(draft->schemas, &out, draft->schema, how);
    draft->value = json_parse(draft->arena, buffer_move(&out, draft->arena), NULL);
    return fits;
}

bool media_type_takes_json(struct slice media_type)
{
    return slice_find_nocase(media_type, S("json")) != NOT_FOUND ||
           slice_is_one_of(media_type, "*/* application/*");
}

struct message *marked_answer(struct arena *arena, int status, struct slice media_type, struct slice body)
{
    struct message *answer = arena_new(arena, struct message);
    *answer = (struct message){.status = status, .body = arena_copy(arena, body)};
    if (slice_contains(media_type, S("*")))
        media_type = media_type_takes_json(media_type)           ? S("application/json")
                     : slice_starts_with(media_type, S("text/")) ? S("text/plain")
                                                                 : S("application/octet-stream");
    if (media_type.len)
        add_harmless_header(arena, answer, S("content-type"), media_type);
    message_add_header(arena, answer, S("x-understudy"), S("contract"));
    return answer;
}

void add_harmless_header(struct arena *arena, struct message *m, struct slice name, struct slice value)
{
    for (size_t i = 0; i < name.len; i++)
        if (!is_alnum(name.ptr[i]) && slice_find_byte(S("-_."), name.ptr[i]) == NOT_FOUND)
            return;
    size_t len = 0;
    while (len < value.len && (unsigned char)value.ptr[len] >= ' ' && value.ptr[len] != 0x7F)
        len++;
    if (name.len)
        message_add_header(arena, m, arena_copy(arena, name), arena_copy(arena, slice_head(value, len)));
}
