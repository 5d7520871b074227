/* Builds Bedrock's streamed replies. */
#pragma once

#include "core/base/codec.h"
#include "core/wire/bedrock.h"

static inline void add_chunk(struct buffer *body, const char *json)
{
    AUTO_BUFFER struct buffer payload = {0};
    buffer_add(&payload, S("{\"bytes\":\""));
    base64_encode(&payload, slice_of(json));
    buffer_add(&payload, S("\"}"));
    eventstream_write(body, S("\13:event-type\7\0\5chunk"), buffer_slice(&payload));
}

static inline struct message reply_of(const struct buffer *body)
{
    static struct header type = {S_INIT("content-type"), S_INIT("application/vnd.amazon.eventstream")};
    return (struct message){
        .status = 200, .headers = {.items = &type, .count = 1}, .body = buffer_slice(body)};
}
