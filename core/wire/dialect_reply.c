/* Where a model's reply keeps its text and tool calls. */
#include "core/wire/bedrock.h"
#include "core/wire/dialect.h"
#include "core/wire/sse.h"

enum part {
    PART_TEXT,
    PART_ASIDE, /* reasoning, a refusal, a transcript: text, but not the reply */
    PART_TOOL_ID,
    PART_TOOL_NAME,
    PART_NEW_TOOL_NAME, /* in a dialect whose calls come whole and have no id */
    PART_ARGUMENTS,
};

/* Where the parts of a reply stand, in a whole body or in one event. An id comes before its name and
 * arguments. */
static const struct part_row {
    const char *path; /* "*" is each element of an array */
    enum part part;
    const char *types; /* if set, the "type" beside the value must be one of these */
} parts[] = {
    /* OpenAI chat and completions. */
    {"choices.*.delta.content", PART_TEXT},
    {"choices.*.delta.refusal", PART_ASIDE},
    {"choices.*.delta.reasoning", PART_ASIDE},
    {"choices.*.delta.reasoning_content", PART_ASIDE},
    {"choices.*.delta.reasoning_details.*.text", PART_ASIDE},
    {"choices.*.delta.reasoning_details.*.summary", PART_ASIDE},
    {"choices.*.delta.audio.transcript", PART_ASIDE},
    {"choices.*.delta.tool_calls.*.id", PART_TOOL_ID},
    {"choices.*.delta.tool_calls.*.function.name", PART_TOOL_NAME},
    {"choices.*.delta.tool_calls.*.function.arguments", PART_ARGUMENTS},
    {"choices.*.delta.function_call.name", PART_TOOL_NAME},
    {"choices.*.delta.function_call.arguments", PART_ARGUMENTS},
    {"choices.*.message.content", PART_TEXT},
    {"choices.*.message.tool_calls.*.id", PART_TOOL_ID},
    {"choices.*.message.tool_calls.*.function.name", PART_TOOL_NAME},
    {"choices.*.message.tool_calls.*.function.arguments", PART_ARGUMENTS},
    {"choices.*.text", PART_TEXT},
    /* OpenAI Responses. */
    {"delta", PART_TEXT, "response.output_text.delta response.text.delta"},
    {"delta", PART_ASIDE,
     "response.refusal.delta response.reasoning_text.delta response.reasoning_summary_text.delta "
     "response.audio.transcript.delta response.audio_transcript.delta response.output_audio_transcript.delta "
     "conversation.item.input_audio_transcription.delta "
     "response.code_interpreter_call_code.delta response.custom_tool_call_input.delta"},
    {"item.call_id", PART_TOOL_ID},
    {"item.name", PART_TOOL_NAME},
    {"delta", PART_ARGUMENTS, "response.function_call_arguments.delta response.mcp_call_arguments.delta"},
    {"output.*.content.*.text", PART_TEXT, "output_text"},
    {"output.*.call_id", PART_TOOL_ID},
    {"output.*.name", PART_TOOL_NAME},
    {"output.*.arguments", PART_ARGUMENTS},
    /* Anthropic. */
    {"content_block.text", PART_TEXT},
    {"content_block.id", PART_TOOL_ID},
    {"content_block.name", PART_TOOL_NAME},
    {"delta.text", PART_TEXT},
    {"delta.thinking", PART_ASIDE},
    {"delta.partial_json", PART_ARGUMENTS},
    {"content.*.text", PART_TEXT},
    {"content.*.id", PART_TOOL_ID, "tool_use"},
    {"content.*.name", PART_TOOL_NAME, "tool_use"},
    {"content.*.input", PART_ARGUMENTS, "tool_use"},
    /* Gemini. */
    {"candidates.*.content.parts.*.text", PART_TEXT},
    {"candidates.*.content.parts.*.functionCall.name", PART_NEW_TOOL_NAME},
    {"candidates.*.content.parts.*.functionCall.args", PART_ARGUMENTS},
    /* Bedrock Converse. */
    {"output.message.content.*.text", PART_TEXT},
    {"output.message.content.*.toolUse.toolUseId", PART_TOOL_ID},
    {"output.message.content.*.toolUse.name", PART_TOOL_NAME},
    {"output.message.content.*.toolUse.input", PART_ARGUMENTS},
    /* Bedrock InvokeModel: Llama, Titan and Mistral. Claude and Nova answer as above. */
    {"generation", PART_TEXT},
    {"results.*.outputText", PART_TEXT},
    {"outputs.*.text", PART_TEXT},
    /* Ollama. */
    {"message.content", PART_TEXT},
    {"message.tool_calls.*.function.name", PART_NEW_TOOL_NAME},
    {"message.tool_calls.*.function.arguments", PART_ARGUMENTS},
};

/* These count only within Bedrock's frames: elsewhere, a "text" may be anything. */
static const struct part_row bedrock_parts[] = {
    /* Converse, whose "delta.text" is as Anthropic's. */
    {"start.toolUse.toolUseId", PART_TOOL_ID},
    {"start.toolUse.name", PART_TOOL_NAME},
    {"delta.toolUse.input", PART_ARGUMENTS},
    {"delta.reasoningContent.text", PART_ASIDE},
    /* Nova. */
    {"contentBlockStart.start.toolUse.toolUseId", PART_TOOL_ID},
    {"contentBlockStart.start.toolUse.name", PART_TOOL_NAME},
    {"contentBlockDelta.delta.text", PART_TEXT},
    {"contentBlockDelta.delta.toolUse.input", PART_ARGUMENTS},
    {"contentBlockDelta.delta.reasoningContent.text", PART_ASIDE},
    /* Titan, Claude's text completions, and Cohere. */
    {"outputText", PART_TEXT},
    {"completion", PART_TEXT},
    {"text", PART_TEXT},
    {"generations.*.text", PART_TEXT},
    {"tool_call_delta.parameters", PART_ASIDE},
};

_Static_assert(COUNT_OF(bedrock_parts) <= COUNT_OF(parts), "trails are sized for the longer table");

/* Bounds the search for a channel. Past it, texts share the last one, so their pieces are still joined. */
enum { MAX_CHANNELS = 1024 };

struct channel {
    uint64_t place; /* a digest of the indexes that lead to it */
    enum part part; /* PART_ARGUMENTS for all of a tool call */
    struct slice id, name;
    LIST(const struct json *) pieces;
};

struct model_stream {
    struct arena *arena;
    LIST(struct channel) channels;
    fragment_list fragments; /* of the event being read */
    bool in_bedrock_frames;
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
    *list_push(stream->arena, &channel->pieces) = value;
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
    struct slice text = json_text(stream->arena, value);
    if (text.len == 0)
        return;
    /* Some servers give every tool call index 0, so a new id starts a new call. */
    struct channel *tool = channel_at(stream, place, PART_ARGUMENTS);
    if ((part == PART_TOOL_ID && tool->id.len && !slice_equal(tool->id, text)) ||
        (part == PART_NEW_TOOL_NAME && tool->name.len))
        tool = open_channel(stream, place, PART_ARGUMENTS);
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

/* Neighbouring rows that agree so far are followed together, so that each id is taken with its own arguments.
 */
struct trail {
    const struct part_row *row;
    struct slice rest;
};

static void follow(struct model_stream *stream, const struct json *parent, uint64_t place,
                   const struct trail *trails, size_t count);

static void follow_step(struct model_stream *stream, const struct json *parent, uint64_t place,
                        const struct trail *trails, size_t count, struct slice step)
{
    int64_t position = 0;
    EACH_JSON (child, parent) {
        if (parent->type == JSON_ARRAY && slice_equal(step, S("*")))
            follow(stream, child, place_within(place, json_get(child, "index"), position++), trails, count);
        if (parent->type != JSON_OBJECT || !slice_equal(child->key, step))
            continue;
        for (size_t i = 0; i < count; i++) {
            const struct part_row *row = trails[i].row;
            if (trails[i].rest.len == 0 && (!row->types || has_type(parent, row->types)))
                take_part(stream, row->part, place, child);
        }
        follow(stream, child, place, trails, count);
    }
}

static void follow(struct model_stream *stream, const struct json *parent, uint64_t place,
                   const struct trail *trails, size_t count)
{
    for (size_t i = 0; i < count && parent->first;) {
        struct trail next[COUNT_OF(parts)];
        struct slice first = trails[i].rest;
        struct slice step = slice_cut(&first, '.');
        size_t sharing = 0;
        for (; i < count; i++, sharing++) {
            next[sharing] = trails[i];
            if (!slice_equal(slice_cut(&next[sharing].rest, '.'), step))
                break;
        }
        if (step.len)
            follow_step(stream, parent, place, next, sharing, step);
    }
}

static void follow_rows(struct model_stream *stream, const struct json *event, uint64_t place,
                        const struct part_row *rows, size_t count)
{
    struct trail trails[COUNT_OF(parts)];
    for (size_t i = 0; i < count; i++)
        trails[i] = (struct trail){&rows[i], slice_of(rows[i].path)};
    follow(stream, event, place, trails, count);
}

fragment_list stream_fragments(struct model_stream *stream, const struct json *event)
{
    stream->fragments = (fragment_list){0};
    if (!json_is(event, JSON_OBJECT))
        return stream->fragments;
    const struct json *index = json_get(event, "output_index");
    if (!index && stream->in_bedrock_frames)
        index = json_get(event, "contentBlockIndex");
    uint64_t place = place_within(0, index ? index : json_get(event, "index"), 0);
    follow_rows(stream, event, place, parts, COUNT_OF(parts));
    /* In these rows, a plain "index" does not tell texts apart. */
    if (stream->in_bedrock_frames)
        follow_rows(stream, event, place_within(0, index, 0), bedrock_parts, COUNT_OF(bedrock_parts));
    return stream->fragments;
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
        while (rest.len)
            stream_fragments(stream, json_parse(arena, sse_data(arena, sse_next_event(&rest)), NULL));
        return;
    }
    const struct json *root = json_parse(arena, rest, NULL);
    stream_fragments(stream, root);
    /* Gemini streams an array unless asked for events, and Ollama a document a line. */
    EACH_JSON (event, json_is(root, JSON_ARRAY) ? root : NULL)
        stream_fragments(stream, event);
    while (!root && slice_starts_with(rest, S("{")))
        stream_fragments(stream, json_parse(arena, slice_cut_line(&rest), NULL));
}

static void add_pieces(struct buffer *out, const struct channel *channel)
{
    EACH (piece, channel->pieces) {
        struct slice raw = (*piece)->raw;
        if ((*piece)->type == JSON_STRING)
            json_unescape(out, slice_between(raw, 1, raw.len - 1));
        else
            buffer_add(out, raw);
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
