/* Bedrock's streamed replies. Their events are read as one series, and each keeps its frame. */
#include "core/wire/bedrock.h"
#include "core/base/codec.h"
#include "core/base/utf8.h"
#include "core/wire/dialect.h"
#include "redact/tree.h"

static void settle_frames(struct tree *t, struct node *node)
{
    AUTO_BUFFER struct buffer out = {0};
    const struct bedrock_event *events = node->state;
    for (size_t i = 0; i < node->parts.count; i++) {
        struct node *payload = node->parts.items[i].node;
        if (!node_changes(t, payload))
            continue;
        out.len = 0;
        eventstream_write(&out, events[i].frame.headers, tree_rewrite(t, payload, t->arena));
        node_replace(t, node, events[i].frame.whole, buffer_slice(&out));
    }
}

static void settle_chunk(struct tree *t, struct node *node)
{
    if (!node_changes(t, node->inner))
        return;
    AUTO_BUFFER struct buffer out = {0};
    base64_encode(&out, tree_rewrite(t, node->inner, t->arena));
    node_replace(t, node, node->text, buffer_slice(&out));
}

/* The payload of a chunk, given the reading of what it wraps. */
static struct node *read_chunk(struct tree *t, const struct bedrock_event *event, struct node *wrapped)
{
    struct node *base64 = arena_new(t->arena, struct node), *payload = arena_new(t->arena, struct node);
    *base64 = (struct node){.text = json_text(t->arena, event->base64),
                            .is_container = true,
                            .inner = wrapped,
                            .settle = settle_chunk};
    *payload = (struct node){.text = event->frame.payload, .is_container = true};
    struct slice string = event->base64->raw;
    add_json_parts(t, payload, payload->text,
                   &(struct claim){slice_between(string, 1, string.len - 1), base64}, 1);
    payload->uninspectable |= wrapped->uninspectable;
    return payload;
}

/* A chunk is in its model's own dialect. In one that we do not know, a value could hide across chunks. */
static bool has_known_dialect(const struct message *response)
{
    AUTO_ARENA struct arena scratch = {0};
    struct model_stream *stream = model_stream_new_bedrock(&scratch);
    size_t chunks = 0;
    struct bedrock_event event;
    for (struct slice rest = response->body; bedrock_next_event(&scratch, &rest, &event);) {
        if (!event.base64)
            continue;
        if (stream_fragments(stream, json_parse(&scratch, event.json, NULL)).count)
            return true;
        chunks++;
    }
    return chunks <= 1;
}

struct node *tree_read_bedrock_stream(struct tree *t, struct message *response)
{
    LIST(struct bedrock_event) events = {0};
    slice_list texts = {0};
    struct slice rest = response->body;
    for (struct bedrock_event event; bedrock_next_event(t->arena, &rest, &event);) {
        if (!utf8_is_valid(event.json) || !utf8_is_valid(event.frame.payload))
            return NULL;
        *list_push(t->arena, &events) = event;
        *list_push(t->arena, &texts) = event.json;
    }
    if ((rest.len && !(response->unfinished && eventstream_is_cut_off(rest))) || !has_known_dialect(response))
        return NULL;
    response->body.len -= rest.len; /* the frame that was cut off, which no receiver saw */

    struct node **nodes = arena_array(t->arena, struct node *, events.count);
    tree_read_bedrock_series(t, texts.items, nodes, events.count);
    struct node *body = arena_new(t->arena, struct node);
    *body = (struct node){
        .text = response->body, .is_container = true, .settle = settle_frames, .state = events.items};
    for (size_t i = 0; i < events.count; i++) {
        const struct bedrock_event *event = &events.items[i];
        part_attach(t, body, event->frame.payload, ENCODING_NONE,
                    event->base64 ? read_chunk(t, event, nodes[i]) : nodes[i]);
    }
    return body;
}
