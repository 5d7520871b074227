#include "capture/cases/transcript.h"

#include <xxhash.h>

static const struct json *messages_of(const struct json *body)
{
    EACH_JSON (member, body)
        if (member->type == JSON_ARRAY && slice_is_one_of(member->key, "messages input contents") &&
            json_is(member->first, JSON_OBJECT))
            return member;
    return NULL;
}

struct slice transcript_text(struct arena *arena, const struct json *message)
{
    static const char *const paths[] = {"content", "content.0.text", "parts.0.text", "text"};
    struct slice text = {0};
    for (size_t i = 0; i < COUNT_OF(paths) && !text.len; i++)
        text = json_text(arena, json_path(message, paths[i]));
    return text;
}

/* Clients move cache marks, and turn a text into a block to carry one, from one request to the next. */
static uint64_t hash_texts(const struct json *value, uint64_t hash)
{
    if (slice_is_one_of(value->key, "type cache_control cachePoint"))
        return hash;
    EACH_JSON (child, value)
        hash = hash_texts(child, hash);
    bool is_text = value->type == JSON_STRING || value->type == JSON_NUMBER;
    return is_text ? XXH3_64bits_withSeed(value->raw.ptr, value->raw.len, hash) : hash;
}

static bool is_models(struct arena *arena, const struct json *message, struct slice role)
{
    if (role.len)
        return slice_is_one_of(role, "assistant model ai bot");
    struct slice type = json_text(arena, json_get(message, "type"));
    return slice_ends_with(type, S("_call")) || slice_is_one_of(type, "reasoning ai");
}

struct transcript transcript_read(struct arena *arena, const struct json *body)
{
    struct transcript t = {.messages = messages_of(body)};
    t.news = json_first(t.messages);
    const struct json *reply = NULL; /* being read; one in last place is put into the model's mouth */
    uint64_t before_reply = 0;
    EACH_JSON (message, t.messages) {
        struct slice role = json_text(arena, json_get(message, "role"));
        if (slice_is_one_of(role, "system developer"))
            continue;
        bool models = is_models(arena, message, role);
        if (models && !reply) {
            reply = message;
            before_reply = t.whole;
        } else if (!models && reply) {
            if (!t.first_reply && before_reply) { /* a greeting that comes first answers nothing */
                t.first_reply = reply;
                t.opening = before_reply;
            }
            t.reply = TAKE(reply);
            t.news = message;
            t.before_reply = before_reply;
        }
        t.whole = hash_texts(message, t.whole);
    }
    if (!t.first_reply)
        t.opening = t.whole;
    return t;
}
