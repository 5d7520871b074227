/* Gathers a model's text and tool calls from a whole reply or from its events. */
#include "core/wire/bedrock.h"
#include "core/wire/dialect.h"
#include "core/wire/dialect_paths.h"
#include "core/wire/sse.h"
#include "core/wire/stencil.h"

/* Bounds the search for a channel. Past it, texts share the last one, so their pieces are still joined. */
enum { MAX_CHANNELS = 1024 };
/* Bounds the search among one event's values. */
enum { MAX_REPEATED_PARTS = 16 };

struct channel {
    uint64_t place; /* a digest of the indexes that lead to it */
    enum part part; /* PART_ARGUMENTS for all of a tool call */
    struct slice id, name;
    slice_list pieces; /* strings with their quotes, or objects */
};

struct model_stream {
    struct arena *arena;
    LIST(struct channel) channels;
    bool in_bedrock_frames;
    struct stencil stencil;
    /* Of the event being read. */
    fragment_list fragments;
    LIST(const struct json *) labels; /* tool calls' ids and names */
    bool stands_alone;                /* its like would do more than add fragments to the same channels */
};

struct model_stream *model_stream_new(struct arena *arena)
{
    struct model_stream *stream = arena_new(arena, struct model_stream);
    stream->arena = arena;
    return stream;
}

struct model_stream *model_stream_new_bedrock(struct arena *arena)
{
    struct model_stream *stream = model_stream_new(arena);
    stream->in_bedrock_frames = true;
    return stream;
}

static struct channel *open_channel(struct model_stream *stream, uint64_t place, enum part part)
{
    if (stream->channels.count < MAX_CHANNELS)
        *list_push(stream->arena, &stream->channels) = (struct channel){.place = place, .part = part};
    return &stream->channels.items[stream->channels.count - 1];
}

static struct channel *channel_at(struct model_stream *stream, uint64_t place, enum part part)
{
    for (size_t i = stream->channels.count; i-- > 0;)
        if (stream->channels.items[i].place == place && stream->channels.items[i].part == part)
            return &stream->channels.items[i];
    return open_channel(stream, place, part);
}

static void add_piece(struct model_stream *stream, struct channel *channel, const struct json *value)
{
    *list_push(stream->arena, &channel->pieces) = value->raw;
    stream->stands_alone |= value->type != JSON_STRING;
    if (value->type == JSON_STRING)
        *list_push(stream->arena, &stream->fragments) = (struct stream_fragment){
            (size_t)(channel - stream->channels.items), channel->part == PART_ARGUMENTS, value};
}

static void take_part(struct model_stream *stream, enum part part, uint64_t place, const struct json *value)
{
    if (value->type != JSON_STRING && !(part == PART_ARGUMENTS && value->type == JSON_OBJECT))
        return;
    if (part == PART_TEXT || part == PART_ASIDE || part == PART_ARGUMENTS) {
        add_piece(stream, channel_at(stream, place, part), value);
        return;
    }
    *list_push(stream->arena, &stream->labels) = value;
    struct slice text = json_text(stream->arena, value);
    if (text.len == 0)
        return;
    /* Some servers give every tool call index 0, so a new id starts a new call. */
    struct channel *tool = channel_at(stream, place, PART_ARGUMENTS);
    if ((part == PART_TOOL_ID && tool->id.len && !slice_equal(tool->id, text)) ||
        (part == PART_NEW_TOOL_NAME && tool->name.len)) {
        tool = open_channel(stream, place, PART_ARGUMENTS);
        stream->stands_alone = true;
    }
    stream->stands_alone |= part == PART_NEW_TOOL_NAME;
    *(part == PART_TOOL_ID ? &tool->id : &tool->name) = text;
}

static uint64_t place_within(uint64_t place, const struct json *index, int64_t fallback)
{
    json_to_int(index, &fallback);
    return place * 65599 + (uint64_t)fallback + 1;
}

static bool has_type(const struct json *object, const char *types)
{
    const struct json *type = json_get(object, "type");
    return json_is(type, JSON_STRING) &&
           slice_is_one_of(slice_between(type->raw, 1, type->raw.len - 1), types);
}

static void follow(struct model_stream *stream, const struct json *parent, uint64_t place,
                   const struct path_step *step);

static void follow_elements(struct model_stream *stream, const struct json *array, uint64_t place,
                            const struct path_step *step)
{
    int64_t position = 0;
    EACH_JSON (child, array)
        follow(stream, child, place_within(place, json_get(child, "index"), position++), step->first);
}

static void follow_members(struct model_stream *stream, const struct json *object, uint64_t place,
                           const struct path_step *step)
{
    EACH_JSON (child, object) {
        if (!slice_equal(child->key, step->key))
            continue;
        for (size_t i = 0; i < step->row_count; i++)
            if (!step->rows[i].types || has_type(object, step->rows[i].types))
                take_part(stream, step->rows[i].part, place, child);
        follow(stream, child, place, step->first);
    }
}

static void follow(struct model_stream *stream, const struct json *parent, uint64_t place,
                   const struct path_step *step)
{
    for (; step && parent->first; step = step->next) {
        if (parent->type == JSON_OBJECT)
            follow_members(stream, parent, place, step);
        else if (slice_equal(step->key, S("*")))
            follow_elements(stream, parent, place, step);
    }
}

fragment_list stream_fragments(struct model_stream *stream, const struct json *event)
{
    stream->fragments.count = stream->labels.count = 0;
    stream->stands_alone = false;
    if (!json_is(event, JSON_OBJECT))
        return stream->fragments;
    const struct json *index = json_get(event, "output_index");
    if (!index && stream->in_bedrock_frames)
        index = json_get(event, "contentBlockIndex");
    uint64_t place = place_within(0, index ? index : json_get(event, "index"), 0);
    follow(stream, event, place, reply_paths());
    /* In these rows, a plain "index" does not tell texts apart. */
    if (stream->in_bedrock_frames)
        follow(stream, event, place_within(0, index, 0), bedrock_reply_paths());
    return stream->fragments;
}

bool stream_event_may_repeat(const struct model_stream *stream)
{
    return !stream->stands_alone && stream->fragments.count + stream->labels.count <= MAX_REPEATED_PARTS;
}

bool stream_is_steered_by(const struct model_stream *stream, const struct json *value)
{
    EACH (label, stream->labels)
        if (*label == value)
            return true;
    struct slice key = value->key;
    if (slice_find_byte(key, '\\') != NOT_FOUND) /* it may spell any of these */
        return true;
    return value->type == JSON_STRING ? slice_equal(key, S("type"))
                                      : slice_ends_with(key, S("index")) || slice_ends_with(key, S("Index"));
}

/* A hole's use is its channel, or else the stream. */
static void *use_of_value(void *user, const struct json *value)
{
    struct model_stream *stream = user;
    EACH (fragment, stream->fragments)
        if (fragment->string == value)
            return &stream->channels.items[fragment->channel];
    return stream_is_steered_by(stream, value) ? NULL : stream;
}

/* Holes are filled in the order of the text, and fragments come in that of the paths. */
static bool fragments_are_in_order(const struct model_stream *stream)
{
    for (size_t i = 1; i < stream->fragments.count; i++)
        if (stream->fragments.items[i - 1].string->raw.ptr >= stream->fragments.items[i].string->raw.ptr)
            return false;
    return true;
}

/* Reads `event`, which is cut from before `rest`, and then takes all its likes off `rest`. */
static void read_run(struct model_stream *stream, struct slice event, struct slice data, struct slice *rest)
{
    const struct json *json = json_parse(stream->arena, data, NULL);
    stream_fragments(stream, json);
    bool is_in_place = (uintptr_t)data.ptr - (uintptr_t)event.ptr < event.len;
    if (!stream->fragments.count || !is_in_place || !slice_ends_with(event, S("\n")) ||
        !stream_event_may_repeat(stream) || !fragments_are_in_order(stream))
        return;
    stencil_cut(stream->arena, &stream->stencil, event, json, use_of_value, stream);
    for (size_t len; (len = stencil_fit(&stream->stencil, *rest)); *rest = slice_from(*rest, len)) {
        EACH (hole, stream->stencil.holes) {
            struct channel *channel = hole->use;
            if (hole->use != stream)
                *list_push(stream->arena, &channel->pieces) = hole->now;
        }
    }
}

static void read_body(struct model_stream *stream, const struct message *response)
{
    struct arena *arena = stream->arena;
    struct slice rest = response->body;
    if (message_is_bedrock_stream(response)) {
        stream->in_bedrock_frames = true;
        for (struct bedrock_event event; bedrock_next_event(arena, &rest, &event);)
            stream_fragments(stream, json_parse(arena, event.json, NULL));
        return;
    }
    if (message_is_event_stream(response)) {
        while (rest.len) {
            struct slice event = sse_next_event(&rest);
            read_run(stream, event, sse_data(arena, event), &rest);
        }
        return;
    }
    const struct json *root = json_parse(arena, rest, NULL);
    stream_fragments(stream, root);
    /* Gemini streams an array unless asked for events, and Ollama a document a line. */
    EACH_JSON (event, json_is(root, JSON_ARRAY) ? root : NULL)
        stream_fragments(stream, event);
    while (!root && slice_starts_with(rest, S("{"))) {
        struct slice before = rest, line = slice_cut_line(&rest);
        read_run(stream, slice_head(before, before.len - rest.len), line, &rest);
    }
}

static void add_pieces(struct buffer *out, const struct channel *channel)
{
    EACH (piece, channel->pieces) {
        if (piece->ptr[0] == '"')
            json_unescape(out, slice_between(*piece, 1, piece->len - 1));
        else
            buffer_add(out, *piece);
    }
}

struct model_reply model_reply_read(struct arena *arena, const struct message *response)
{
    struct model_reply reply = {0};
    if (!response)
        return reply;
    AUTO_ARENA struct arena scratch = {0};
    struct model_stream *stream = model_stream_new(&scratch);
    read_body(stream, response);
    AUTO_BUFFER struct buffer text = {0};
    AUTO_BUFFER struct buffer arguments = {0};
    EACH (channel, stream->channels) {
        if (channel->part == PART_TEXT)
            add_pieces(&text, channel);
        if (channel->part != PART_ARGUMENTS)
            continue;
        add_pieces(&arguments, channel);
        *list_push(arena, &reply.tools) = (struct tool_use){
            arena_copy(arena, channel->id), arena_copy(arena, channel->name), buffer_move(&arguments, arena)};
    }
    reply.text = buffer_move(&text, arena);
    return reply;
}
