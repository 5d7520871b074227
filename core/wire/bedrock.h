/* The events of Bedrock's ConverseStream and InvokeModelWithResponseStream. */
#pragma once

#include "core/base/json.h"
#include "core/wire/eventstream.h"
#include "core/wire/message.h"

struct bedrock_event {
    struct eventstream_frame frame;
    struct slice json;         /* an object: the payload, or what a chunk wraps */
    const struct json *base64; /* the string in a chunk's payload that holds `json`; else NULL */
};

bool message_is_bedrock_stream(const struct message *m);
/* Other services share the media type, and even the names of events. */
bool bedrock_streams_reply_to(const struct message *request);
/* Takes one event off `rest`. False, and takes nothing, if there is none or it is damaged or unknown. */
bool bedrock_next_event(struct arena *arena, struct slice *rest, struct bedrock_event *event);
