#include "core/case/spoken.h"

#include "core/wire/dialect.h"
#include "core/wire/sse.h"
#include "core/wire/url.h"

/* The likeliest first. A reply may echo the question, so the names for replies lead. */
static const char *const word_keys[] = {
    "reply",   "answer",       "response", "output",    "output_text", "completion", "messages", "message",
    "content", "text",         "parts",    "delta",     "token",       "question",   "query",    "prompt",
    "input",   "user_message", "body",     "utterance", "contents",    "params",     "result",   "data",
    "q",
};

static struct slice words_in(struct arena *arena, const struct json *value);

/* A history gives its last entry. The parts of one message are joined. */
static struct slice words_in_array(struct arena *arena, const struct json *array)
{
    AUTO_BUFFER struct buffer joined = {0};
    EACH_JSON (element, array) {
        struct slice words = words_in(arena, element);
        if (words.len && json_get(element, "role"))
            joined.len = 0;
        if (words.len && joined.len)
            buffer_add_byte(&joined, '\n');
        buffer_add(&joined, words);
    }
    return buffer_move(&joined, arena);
}

static struct slice words_in(struct arena *arena, const struct json *value)
{
    if (json_is(value, JSON_STRING))
        return json_text(arena, value);
    if (json_is(value, JSON_ARRAY))
        return words_in_array(arena, value);
    struct slice words = {0};
    for (size_t i = 0; json_is(value, JSON_OBJECT) && i < COUNT_OF(word_keys) && words.len == 0; i++)
        words = words_in(arena, json_get(value, word_keys[i]));
    return words;
}

static struct slice words_in_stream(struct arena *arena, struct slice body)
{
    AUTO_BUFFER struct buffer joined = {0};
    while (body.len) {
        AUTO_ARENA struct arena scratch = {0};
        struct slice data = sse_data(&scratch, sse_next_event(&body));
        const struct json *event = json_parse(&scratch, data, NULL);
        if (json_is(event, JSON_OBJECT) || json_is(event, JSON_STRING))
            buffer_add(&joined, words_in(&scratch, event));
        else if (!slice_equal(data, S("[DONE]")))
            buffer_add(&joined, data);
    }
    return buffer_move(&joined, arena);
}

static struct slice words_in_form(struct arena *arena, struct slice form)
{
    for (size_t i = 0; i < COUNT_OF(word_keys); i++)
        for (struct slice rest = form, name, value; form_next(&rest, &name, &value);)
            if (value.len && slice_is_one_of(name, word_keys[i]))
                return url_decode(arena, value, URL_FORM);
    return (struct slice){0};
}

static struct slice words_if_known(struct arena *arena, const struct message *m)
{
    struct slice modelled = model_reply_read(arena, m->status ? m : NULL).text;
    if (modelled.len)
        return modelled;
    if (m->body.len == 0)
        return words_in_form(arena, target_query(m->target));
    if (message_is_event_stream(m))
        return words_in_stream(arena, m->body);
    /* JSON first: curl labels it as a form unless told otherwise. */
    const struct json *root = json_parse(arena, m->body, NULL);
    if (!root && slice_equal_nocase(message_media_type(m), S("application/x-www-form-urlencoded")))
        return words_in_form(arena, m->body);
    return words_in(arena, root);
}

struct slice spoken_words(struct arena *arena, const struct message *m)
{
    if (!m)
        return (struct slice){0};
    struct slice words = slice_trim(words_if_known(arena, m));
    return words.len ? words : m->body;
}
