#include "core/case/document.h"
#include "core/wire/mail.h"

#include "core/case/transcript.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"

/* Bounds recursion through JSON inside strings. Deeper than this, strings are compared as text. */
enum { MAX_EMBEDDINGS = 4 };

struct json *document_string(struct arena *arena, struct slice text)
{
    AUTO_BUFFER struct buffer quoted = {0};
    buffer_add_byte(&quoted, '"');
    json_escape(&quoted, text);
    buffer_add_byte(&quoted, '"');
    struct json *string = arena_new(arena, struct json);
    *string = (struct json){.type = JSON_STRING, .raw = buffer_move(&quoted, arena)};
    return string;
}

static struct json **append(struct json *parent, struct json **link, struct json *child)
{
    *link = child;
    parent->count++;
    return &child->next;
}

const struct json *document_of_form(struct arena *arena, struct slice form)
{
    struct json *object = arena_new(arena, struct json);
    *object = (struct json){.type = JSON_OBJECT, .raw = form};
    struct json **link = &object->first;
    for (struct slice name, value; form_next(&form, &name, &value);) {
        struct json *member = document_string(arena, url_decode(arena, value, URL_FORM));
        struct slice quoted_name = document_string(arena, url_decode(arena, name, URL_FORM))->raw;
        member->key = slice_between(quoted_name, 1, quoted_name.len - 1);
        link = append(object, link, member);
    }
    return object;
}

static const struct json *document_of_events(struct arena *arena, struct slice stream)
{
    struct json *array = arena_new(arena, struct json);
    *array = (struct json){.type = JSON_ARRAY, .raw = stream};
    for (struct json **link = &array->first; stream.len;) {
        struct slice data = sse_data(arena, sse_next_event(&stream));
        if (data.len)
            link = append(array, link, document_string(arena, data));
    }
    return array;
}

const struct json *document_of_body(struct arena *arena, const struct message *m)
{
    struct slice transcript = transcribe_body(arena, m);
    if (transcript.len)
        return json_parse(arena, transcript, NULL);
    if (message_is_event_stream(m))
        return document_of_events(arena, m->body);
    /* JSON first: curl and others label it as a form unless told otherwise. */
    const struct json *root = json_parse(arena, m->body, NULL);
    if (!root && slice_equal_nocase(message_media_type(m), S("application/x-www-form-urlencoded")))
        return document_of_form(arena, m->body);
    return root;
}

/* A number as sign, significant digits and a power of ten: exact, whatever its size. */
static bool canonical_number(struct buffer *out, struct slice text)
{
    bool negative = slice_skip(&text, S("-"));
    size_t mark = slice_find_nocase(text, S("e"));
    int64_t exponent = 0;
    if (mark != NOT_FOUND) {
        struct slice power = slice_from(text, mark + 1);
        bool downward = slice_skip(&power, S("-"));
        slice_skip(&power, S("+"));
        uint64_t magnitude;
        if (!slice_to_u64(power, &magnitude) || magnitude > INT32_MAX)
            return false;
        exponent = downward ? -(int64_t)magnitude : (int64_t)magnitude;
    }
    struct slice fraction = slice_head(text, mark);
    buffer_add(out, slice_cut(&fraction, '.'));
    buffer_add(out, fraction);
    exponent -= (int64_t)fraction.len;
    for (; out->len && out->ptr[out->len - 1] == '0'; exponent++)
        out->len--;
    size_t zeros = 0;
    while (zeros < out->len && out->ptr[zeros] == '0')
        zeros++;
    buffer_drop_front(out, zeros);
    if (out->len)
        buffer_printf(out, "%c%lld", negative ? '-' : '+', (long long)exponent);
    return true;
}

static bool numbers_equal(struct slice a, struct slice b)
{
    AUTO_BUFFER struct buffer first = {0};
    AUTO_BUFFER struct buffer second = {0};
    return canonical_number(&first, a) && canonical_number(&second, b) &&
           slice_equal(buffer_slice(&first), buffer_slice(&second));
}

struct walk {
    struct arena *arena;
    document_visitor *visit;
    void *user;
    struct buffer *path;
    unsigned embeddings;
};

struct member {
    struct slice key;
    size_t position;
    const struct json *value;
};

static int member_order(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = slice_compare(a->key, b->key);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

static const struct member *sorted_members(struct arena *arena, const struct json *object)
{
    struct member *members = arena_array(arena, struct member, object->count);
    size_t count = 0;
    EACH_JSON (value, object) {
        members[count] = (struct member){json_key(arena, value), count, value};
        count++;
    }
    qsort(members, count, sizeof(*members), member_order);
    return members;
}

static bool diff_values(struct walk *w, struct slice key, const struct json *before,
                        const struct json *after);

static bool diff_objects(struct walk *w, const struct json *before, const struct json *after)
{
    const struct member *old = sorted_members(w->arena, before), *old_end = old + before->count;
    const struct member *new = sorted_members(w->arena, after), *new_end = new + after->count;
    size_t path_len = w->path->len;
    bool going = true;
    while (going && (old < old_end || new < new_end)) {
        int order = old == old_end ? 1 : new == new_end ? -1 : slice_compare(old->key, new->key);
        struct slice key = order <= 0 ? old->key : new->key;
        buffer_printf(w->path, "%s%.*s", path_len ? "." : "", FMT(key));
        going = diff_values(w, key, order <= 0 ? old->value : NULL, order >= 0 ? new->value : NULL);
        old += order <= 0;
        new += order >= 0;
        w->path->len = path_len;
    }
    return going;
}

static bool diff_arrays(struct walk *w, struct slice key, const struct json *old, const struct json *new)
{
    size_t path_len = w->path->len;
    bool going = true;
    for (size_t index = 0; going && (old || new); index++) {
        buffer_printf(w->path, "[%zu]", index);
        going = diff_values(w, key, old, new);
        old = old ? old->next : NULL;
        new = new ? new->next : NULL;
        w->path->len = path_len;
    }
    return going;
}

static bool report(struct walk *w, struct slice key, const struct json *before, const struct json *after)
{
    return w->visit(w->user, &(struct document_change){buffer_slice(w->path), key, before, after});
}

static const struct json *embedded_document(struct arena *arena, struct slice key, struct slice text)
{
    /* Where Gmail, SES and Mandrill take a whole mail. */
    struct slice raw =
        slice_is_one_of(key, "raw Data RawMessage.Data raw_message") ? mail_unwrap(arena, text) : S("");
    if (raw.len) {
        struct mail mail = mail_read(arena, raw);
        text = mail_transcribe(arena, &mail);
    }
    const struct json *root = json_parse(arena, text, NULL);
    return json_is(root, JSON_OBJECT) || json_is(root, JSON_ARRAY) ? root : NULL;
}

static bool diff_strings(struct walk *w, struct slice key, const struct json *before,
                         const struct json *after)
{
    struct slice old = json_text(w->arena, before), new = json_text(w->arena, after);
    if (slice_equal(old, new))
        return true;
    const struct json *old_root =
        w->embeddings < MAX_EMBEDDINGS ? embedded_document(w->arena, key, old) : NULL;
    const struct json *new_root = old_root ? embedded_document(w->arena, key, new) : NULL;
    if (!new_root)
        return report(w, key, before, after);
    w->embeddings++;
    bool going = diff_values(w, key, old_root, new_root);
    w->embeddings--;
    return going;
}

static bool diff_values(struct walk *w, struct slice key, const struct json *before, const struct json *after)
{
    if (!before || !after || before->type != after->type)
        return before == after || report(w, key, before, after);
    if (slice_equal(before->raw, after->raw))
        return true;
    switch (before->type) {
    case JSON_OBJECT:
        return diff_objects(w, before, after);
    case JSON_ARRAY:
        return diff_arrays(w, key, before->first, after->first);
    case JSON_STRING:
        return diff_strings(w, key, before, after);
    default:
        return numbers_equal(before->raw, after->raw) || report(w, key, before, after);
    }
}

bool document_diff(struct arena *arena, const struct json *before, const struct json *after,
                   document_visitor *visit, void *user)
{
    AUTO_BUFFER struct buffer path = {0};
    struct walk w = {.arena = arena, .visit = visit, .user = user, .path = &path};
    return diff_values(&w, S(""), before, after);
}
