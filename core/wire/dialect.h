/* What differs between model providers, in tables that redaction, capture, the sink and the verdict all read.
 */
#pragma once

#include "core/base/json.h"
#include "core/wire/message.h"

/* Whether a request asks a model for inference. Other calls to a provider (files, batches) do not. */
bool is_model_request(const struct message *request);

/* A piece of a text that a stream spreads over its events. */
struct stream_fragment {
    size_t channel;            /* pieces of one text share it; counted from 0 in order of appearance */
    bool is_json;              /* joined, the pieces are a tool call's arguments */
    const struct json *string; /* within the event */
};

typedef LIST(struct stream_fragment) fragment_list;

struct model_stream;

/* Lives in `arena`, as does all that it returns. */
struct model_stream *model_stream_new(struct arena *arena);
/* For the events within Bedrock's frames. */
struct model_stream *model_stream_new_bedrock(struct arena *arena);
/* The fragments of the next event, for any provider, until the next call. The event's text must outlive the
 * stream. */
fragment_list stream_fragments(struct model_stream *stream, const struct json *event);
/* Whether an event like the last would only add to the same channels, unless it differs in a value that
 * steers. */
bool stream_event_may_repeat(const struct model_stream *stream);
bool stream_is_steered_by(const struct model_stream *stream, const struct json *value);

struct tool_use {
    struct slice id, name, arguments; /* the arguments are JSON text */
};

struct model_reply {
    struct slice text;
    LIST(struct tool_use) tools;
};

/* What a model said, streamed or not. Empty if `response` is NULL or in no known dialect. */
struct model_reply model_reply_read(struct arena *arena, const struct message *response);
