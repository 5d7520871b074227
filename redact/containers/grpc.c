/* The framing of gRPC, gRPC-Web and Connect, and the base64 in which some of it travels. */
#include "core/wire/grpc.h"
#include "core/base/codec.h"
#include "core/wire/coding.h"
#include "redact/tree.h"

enum { FLAG_COMPRESSED = 0x01, FLAG_TRAILERS = 0x80, LENGTH_BYTES = 4 };

static bool add_inflated(struct buffer *out, struct slice frame, struct slice coding)
{
    uint8_t flags = (uint8_t)frame.ptr[0];
    AUTO_BUFFER struct buffer inflated = {0};
    struct slice payload = slice_from(frame, GRPC_PREFIX_BYTES);
    if ((flags & FLAG_COMPRESSED) && payload.len) {
        if (coding_decode(coding, payload, &inflated) != CODING_OK)
            return false;
        payload = buffer_slice(&inflated);
    }
    buffer_add_byte(out, (char)(flags & ~FLAG_COMPRESSED));
    buffer_add_be(out, payload.len, 4);
    buffer_add(out, payload);
    return decoded_size_is_allowed(out->len);
}

bool grpc_inflate(struct arena *arena, struct message *m)
{
    bool compressed = false;
    struct slice rest = m->body;
    for (struct slice frame; (frame = grpc_next_message(&rest)).len;)
        compressed |= (uint8_t)frame.ptr[0] & FLAG_COMPRESSED;
    if (rest.len && !m->unfinished)
        return false;
    m->body.len -= rest.len; /* the message that was cut off, which no receiver saw */
    if (!compressed)
        return true;
    struct slice coding = message_header(m, "grpc-encoding");
    if (!coding.len)
        coding = message_header(m, "connect-content-encoding");
    AUTO_BUFFER struct buffer out = {0};
    for (rest = m->body; rest.len;)
        if (!add_inflated(&out, grpc_next_message(&rest), coding))
            return false;
    m->body = buffer_move(&out, arena);
    return true;
}

static void settle_frames(struct tree *t, struct node *node)
{
    AUTO_BUFFER struct buffer length = {0};
    EACH (part, node->parts) {
        if (!node_changes(t, part->node))
            continue;
        length.len = 0;
        buffer_add_be(&length, node_rewritten_len(part->node), 4);
        node_replace(t, node, slice_at(part->raw.ptr - LENGTH_BYTES, LENGTH_BYTES), buffer_slice(&length));
        node_lift_edits(t, node, part);
    }
}

/* gRPC-Web sends them as a last frame. */
static bool open_trailers(struct tree *t, struct node *node)
{
    for (struct slice rest = node->text; rest.len;) {
        struct slice value = slice_cut_line(&rest), name = slice_cut(&value, ':');
        value = slice_trim(value);
        part_add(t, node, name, ENCODING_NONE, ROLE_LABEL);
        struct node *child = tree_read_header(t, name, value);
        if (child)
            part_attach(t, node, value, ENCODING_NONE, child);
    }
    return true;
}

bool open_grpc(struct tree *t, struct node *node)
{
    node->settle = settle_frames;
    for (struct slice rest = node->text; rest.len && !node->uninspectable;) {
        struct slice frame = grpc_next_message(&rest), payload = slice_from(frame, GRPC_PREFIX_BYTES);
        uint8_t flags = (uint8_t)byte_at(frame, 0);
        node->uninspectable = frame.len == 0 || (flags & FLAG_COMPRESSED);
        if (payload.len && !node->uninspectable)
            part_attach(t, node, payload, ENCODING_NONE,
                        tree_read_as(t, payload, SUBJECT_UNKNOWN,
                                     flags & FLAG_TRAILERS ? open_trailers : open_protobuf));
    }
    return true;
}

static void settle_base64(struct tree *t, struct node *node)
{
    if (!node_changes(t, node->state))
        return;
    AUTO_BUFFER struct buffer out = {0};
    base64_encode(&out, tree_rewrite(t, node->state, t->arena));
    node_replace(t, node, node->text, buffer_slice(&out));
}

void read_base64(struct tree *t, struct node *node, open_container *container)
{
    AUTO_BUFFER struct buffer bytes = {0};
    /* Each chunk of a stream is padded by itself. */
    for (struct slice rest = node->text; rest.len && !node->uninspectable;)
        node->uninspectable = !base64_decode(&bytes, slice_cut(&rest, '='));
    if (node->uninspectable)
        return;
    struct node *inner = tree_read_field(t, buffer_move(&bytes, t->arena), node->field, container);
    node->uninspectable = inner->uninspectable;
    node->settle = settle_base64;
    node->state = inner;
}

bool open_grpc_text(struct tree *t, struct node *node)
{
    read_base64(t, node, open_grpc);
    return true;
}
