#include "core/wire/bedrock.h"

#include "core/base/codec.h"
#include "core/wire/url.h"

/* Headers are stored as they came, so they may hold nothing but these words. */
static const struct {
    const char *name, *values;
} known_headers[] = {
    {":message-type", "event exception"},
    {":content-type", "application/json"},
    {":event-type",
     "chunk messageStart contentBlockStart contentBlockDelta contentBlockStop messageStop metadata"},
    {":exception-type", "internalServerException modelStreamErrorException modelTimeoutException "
                        "serviceUnavailableException throttlingException validationException"},
};

bool message_is_bedrock_stream(const struct message *m)
{
    return slice_equal_nocase(message_media_type(m), S("application/vnd.amazon.eventstream"));
}

bool bedrock_streams_reply_to(const struct message *request)
{
    return request && slice_is_one_of(target_last_segment(request->target),
                                      "converse-stream invoke-with-response-stream");
}

static bool is_known_header(struct slice name, struct slice value)
{
    for (size_t i = 0; i < COUNT_OF(known_headers); i++)
        if (slice_equal(name, slice_of(known_headers[i].name)))
            return slice_is_one_of(value, known_headers[i].values);
    return false;
}

/* Empty unless every header is known. */
static struct slice type_of(struct slice headers)
{
    struct slice type = {0}, name, value;
    while (headers.len) {
        if (!eventstream_next_header(&headers, &name, &value) || !is_known_header(name, value))
            return (struct slice){0};
        if (slice_is_one_of(name, ":event-type :exception-type"))
            type = value;
    }
    return type;
}

static bool unwrap_chunk(struct arena *arena, const struct json *payload, struct bedrock_event *event)
{
    AUTO_BUFFER struct buffer decoded = {0};
    event->base64 = json_get(payload, "bytes");
    if (!json_is(event->base64, JSON_STRING) || !base64_decode(&decoded, json_text(arena, event->base64)))
        return false;
    event->json = buffer_move(&decoded, arena);
    return json_is(json_parse(arena, event->json, NULL), JSON_OBJECT);
}

/* Any other delta, such as an image's, is a piece of something that we cannot join. */
static bool has_known_delta(const struct json *payload)
{
    EACH_JSON (member, json_get(payload, "delta"))
        if (!slice_is_one_of(member->key, "text toolUse reasoningContent citation"))
            return false;
    return true;
}

bool bedrock_next_event(struct arena *arena, struct slice *rest, struct bedrock_event *event)
{
    struct slice after = *rest;
    *event = (struct bedrock_event){0};
    if (!eventstream_next(&after, &event->frame))
        return false;
    event->json = event->frame.payload;
    struct slice type = type_of(event->frame.headers);
    const struct json *payload = json_parse(arena, event->json, NULL);
    if (!type.len || !json_is(payload, JSON_OBJECT) ||
        !(slice_is_one_of(type, "chunk") ? unwrap_chunk(arena, payload, event) : has_known_delta(payload)))
        return false;
    *rest = after;
    return true;
}
