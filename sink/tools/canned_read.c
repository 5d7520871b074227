/* A tool's `answer:`, and each of a scenario's `answers:`. */
#include "core/base/json.h"
#include "sink/tools/tools.h"

#include <stdio.h>

enum { MAX_FILE_BYTES = 16 * 1024 * 1024 };
enum { WHEN, STATUS, HEADERS, BODY, BODY_FILE };

static const char *const answer_keys[] = {"when", "status", "headers", "body", "file", NULL};

static bool read_when(const struct settings *s, const struct yaml *when, struct canned_answer *answer,
                      struct error *err)
{
    struct arena *arena = s->arena;
    if (when->type != YAML_MAP || !when->first)
        return settings_must_be(s, when, "fields with their values, such as {id: 7}", err);
    EACH_YAML (member, when) {
        struct condition *condition = list_push(arena, &answer->when);
        condition->field = member->key->text;
        if (member->type == YAML_TEXT)
            *list_push(arena, &condition->values) = member->text;
        EACH_YAML (value, member) {
            if (member->type == YAML_MAP || value->type != YAML_TEXT)
                return settings_must_be(s, member, "a value or a list of them; name an inner field as a.b",
                                        err);
            *list_push(arena, &condition->values) = value->text;
        }
    }
    return true;
}

static bool is_header(struct slice name, struct slice value)
{
    for (size_t i = 0; i < name.len; i++)
        if (!is_alnum(name.ptr[i]) && !strchr("!#$%&'*+-.^_`|~", name.ptr[i]))
            return false;
    return name.len && !slice_contains(value, S("\n")) && !slice_contains(value, S("\r"));
}

static bool read_headers(const struct settings *s, const struct yaml *headers, struct canned_answer *answer,
                         struct error *err)
{
    if (headers->type != YAML_MAP)
        return settings_must_be(s, headers, "names with their values, such as {Retry-After: 1}", err);
    EACH_YAML (member, headers) {
        if (member->type != YAML_TEXT || !is_header(member->key->text, member->text)) {
            error_set(err, "a header needs a name without spaces, and one line of text");
            return settings_blame(s, member->key, err);
        }
        *list_push(s->arena, &answer->headers) = (struct header){member->key->text, member->text};
    }
    return true;
}

static bool read_body_file(const struct settings *s, const struct yaml *member, struct buffer *body,
                           struct error *err)
{
    if (yaml_text(member).len == 0)
        return settings_must_be(s, member, "the path of a file", err);
    const char *path = settings_path(s, member->text.ptr);
    FILE *file = fopen(path, "re");
    while (file && !feof(file) && !ferror(file) && body->len <= MAX_FILE_BYTES) {
        char *room = buffer_reserve(body, BUFSIZ);
        body->len += fread(room, 1, BUFSIZ, file);
    }
    bool is_read = file && !ferror(file);
    if (!is_read)
        error_set_errno(err, "cannot read the answer %s", path);
    if (file)
        fclose(file);
    if (is_read && body->len > MAX_FILE_BYTES)
        is_read = fail(err, "the answer %s is larger than 16 MiB", path);
    return is_read || settings_blame(s, member->key, err);
}

/* JSON with a placeholder outside its strings does not parse, and is known by how it starts. */
static void set_body(struct arena *arena, struct slice text, struct canned_answer *answer)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice start = slice_trim(slice_without_bom(text));
    const struct json *root = json_parse(&scratch, text, NULL);
    answer->is_json =
        json_is(root, JSON_OBJECT) || json_is(root, JSON_ARRAY) || slice_starts_with(start, S("{\""));
    answer->body = arena_copy(arena, answer->is_json ? slice_without_bom(text) : text);
}

static bool read_answer(const struct settings *s, const struct yaml *value, struct canned_answer *answer,
                        struct error *err)
{
    const struct yaml *members[COUNT_OF(answer_keys)] = {[BODY] = value->type == YAML_TEXT ? value : NULL};
    if (value->type != YAML_MAP && value->type != YAML_TEXT) {
        error_set(err, "an answer must be text, or a map such as {status: 201, body: {id: 7}}");
        return settings_blame(s, value, err);
    }
    if (value->type == YAML_MAP && !settings_sort(s, value, answer_keys, members, err))
        return false;
    uint64_t status = 200;
    if (members[STATUS] &&
        (!slice_to_u64(yaml_text(members[STATUS]), &status) || status < 200 || status > 599))
        return settings_must_be(s, members[STATUS], "a number from 200 to 599", err);
    answer->status = (int)status;
    if (members[BODY] && members[BODY_FILE])
        return settings_must_be(s, members[BODY_FILE], "left out where there is a 'body'", err);
    AUTO_BUFFER struct buffer body = {0};
    if (members[BODY_FILE] && !read_body_file(s, members[BODY_FILE], &body, err))
        return false;
    if (members[BODY] && (members[BODY]->type == YAML_MAP || members[BODY]->type == YAML_LIST))
        yaml_write_json(&body, members[BODY]);
    buffer_add(&body, yaml_text(members[BODY]));
    set_body(s->arena, buffer_slice(&body), answer);
    return (!members[WHEN] || read_when(s, members[WHEN], answer, err)) &&
           (!members[HEADERS] || read_headers(s, members[HEADERS], answer, err));
}

bool canned_answers_read(const struct settings *s, const struct yaml *member, struct tool *tool,
                         struct error *err)
{
    if (member->type != YAML_LIST || !member->first)
        return read_answer(s, member, list_push(s->arena, &tool->answers), err);
    EACH_YAML (value, member)
        if (!read_answer(s, value, list_push(s->arena, &tool->answers), err))
            return false;
    return true;
}
