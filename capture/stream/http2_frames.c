#include "capture/stream/http2_frames.h"

#include "core/base/reader.h"

#include <nghttp2/nghttp2.h>

enum { ID_BYTES = 4, CODE_BYTES = 4, PRIORITY_BYTES = 5, SETTING_BYTES = 6, PING_BYTES = 8 };

void frames_init(struct frame_reader *reader, bool from_client, const struct frame_events *events, void *user)
{
    *reader = (struct frame_reader){
        .events = events, .user = user, .preface_due = from_client ? S(NGHTTP2_CLIENT_MAGIC) : S("")};
    fields_init(&reader->fields);
}

static uint32_t read_id(struct reader *r)
{
    return read_be32(r) & INT32_MAX;
}

static struct frame read_frame_header(struct reader *r)
{
    struct frame frame = {.len = (uint32_t)read_be(r, 3)};
    frame.type = read_u8(r);
    frame.flags = read_u8(r);
    frame.id = read_id(r);
    return frame;
}

static bool begins_block(struct frame frame)
{
    return frame.type == NGHTTP2_HEADERS || frame.type == NGHTTP2_PUSH_PROMISE;
}

static bool is_padded(struct frame frame)
{
    return (frame.type == NGHTTP2_DATA || begins_block(frame)) && frame.flags & NGHTTP2_FLAG_PADDED;
}

/* The fields of fixed size that lead the payload. */
static size_t prefix_len(struct frame frame)
{
    size_t pad_length = is_padded(frame);
    switch (frame.type) {
    case NGHTTP2_HEADERS:
        return pad_length + (frame.flags & NGHTTP2_FLAG_PRIORITY ? PRIORITY_BYTES : 0);
    case NGHTTP2_PUSH_PROMISE:
        return pad_length + ID_BYTES;
    case NGHTTP2_RST_STREAM:
        return CODE_BYTES;
    case NGHTTP2_GOAWAY:
        return ID_BYTES + CODE_BYTES;
    default:
        return pad_length;
    }
}

/* RFC 9113, 6. Frames of unknown types are passed over. */
static bool is_well_formed(struct frame frame)
{
    switch (frame.type) {
    case NGHTTP2_DATA:
    case NGHTTP2_HEADERS:
    case NGHTTP2_PUSH_PROMISE:
    case NGHTTP2_CONTINUATION:
        return frame.id && frame.len >= prefix_len(frame);
    case NGHTTP2_RST_STREAM:
        return frame.id && frame.len == CODE_BYTES;
    case NGHTTP2_SETTINGS:
        return !frame.id && frame.len % SETTING_BYTES == 0;
    case NGHTTP2_PING:
        return !frame.id && frame.len == PING_BYTES;
    case NGHTTP2_GOAWAY:
        return !frame.id && frame.len >= prefix_len(frame);
    case NGHTTP2_WINDOW_UPDATE:
        return frame.len == sizeof(uint32_t);
    default:
        return true;
    }
}

/* Nothing may come between the frames of a header block. */
static bool may_follow(const struct frame_reader *r, struct frame frame)
{
    return frame.type == NGHTTP2_CONTINUATION ? frame.id == r->block.id : !r->block.id;
}

static void end_block(struct frame_reader *r)
{
    struct frame block = r->block;
    r->block.id = 0;
    bool decoded = fields_end(&r->fields);
    if (block.type == NGHTTP2_PUSH_PROMISE) {
        r->events->on_push(r);
        return;
    }
    r->events->on_fields(r, block.id, decoded);
    if (block.flags & NGHTTP2_FLAG_END_STREAM)
        r->events->on_end_stream(r, block.id);
}

static void end_frame_if_whole(struct frame_reader *r)
{
    if (r->content_left || r->padding_left)
        return;
    if (r->block.id && r->frame.flags & NGHTTP2_FLAG_END_HEADERS)
        end_block(r);
    else if (r->frame.type == NGHTTP2_DATA && r->frame.flags & NGHTTP2_FLAG_END_STREAM)
        r->events->on_end_stream(r, r->frame.id);
}

static void begin_frame(struct frame_reader *r, struct frame frame, struct reader prefix, int64_t now_ns)
{
    size_t left = frame.len - prefix.rest.len, padding = is_padded(frame) ? read_u8(&prefix) : 0;
    r->adrift = padding > left;
    if (r->adrift)
        return;
    r->frame = frame;
    r->start_len = 0;
    r->content_left = left - padding;
    r->padding_left = padding;
    if (begins_block(frame)) {
        r->block = frame;
        fields_begin(&r->fields, now_ns);
    } else if (frame.type == NGHTTP2_RST_STREAM) {
        r->events->on_reset(r, frame.id, read_be32(&prefix) == NGHTTP2_REFUSED_STREAM);
    } else if (frame.type == NGHTTP2_GOAWAY) {
        r->events->on_goaway(r, read_id(&prefix));
    }
    end_frame_if_whole(r);
}

static void fill_start(struct frame_reader *r, struct slice *bytes, size_t wanted)
{
    size_t len = min_size(bytes->len, wanted - min_size(wanted, r->start_len));
    memcpy(r->start + r->start_len, bytes->ptr, len);
    r->start_len += len;
    *bytes = slice_from(*bytes, len);
}

static void take_start(struct frame_reader *r, struct slice *bytes, int64_t now_ns)
{
    fill_start(r, bytes, FRAME_HEADER_BYTES);
    if (r->start_len < FRAME_HEADER_BYTES)
        return;
    struct reader header = reader_of(slice_at(r->start, FRAME_HEADER_BYTES));
    struct frame frame = read_frame_header(&header);
    r->adrift = !is_well_formed(frame) || !may_follow(r, frame);
    if (r->adrift)
        return;
    struct slice prefix = slice_at(r->start + FRAME_HEADER_BYTES, prefix_len(frame));
    fill_start(r, bytes, FRAME_HEADER_BYTES + prefix.len);
    if (r->start_len == FRAME_HEADER_BYTES + prefix.len)
        begin_frame(r, frame, reader_of(prefix), now_ns);
}

/* `len` bytes of the payload have come or been lost. */
static void advance(struct frame_reader *r, size_t len)
{
    size_t content = min_size(len, r->content_left);
    r->content_left -= content;
    r->padding_left -= len - content;
    end_frame_if_whole(r);
}

static void take_payload(struct frame_reader *r, struct slice *bytes)
{
    struct slice content = slice_head(*bytes, r->content_left);
    if (content.len && r->block.id)
        fields_feed(&r->fields, content);
    else if (content.len && r->frame.type == NGHTTP2_DATA)
        r->events->on_data(r, r->frame.id, content);
    size_t len = min_size(bytes->len, r->content_left + r->padding_left);
    *bytes = slice_from(*bytes, len);
    advance(r, len);
}

static void take_preface(struct frame_reader *r, struct slice *bytes)
{
    r->adrift = !slice_skip(&r->preface_due, slice_head(*bytes, 1));
    *bytes = slice_from(*bytes, !r->adrift);
}

struct slice frames_feed(struct frame_reader *reader, struct slice bytes, int64_t now_ns)
{
    while (bytes.len && !reader->adrift) {
        if (reader->preface_due.len)
            take_preface(reader, &bytes);
        else if (reader->content_left || reader->padding_left)
            take_payload(reader, &bytes);
        else
            take_start(reader, &bytes, now_ns);
    }
    return bytes;
}

void frames_gap(struct frame_reader *reader, uint64_t lost)
{
    reader->adrift |= lost > reader->content_left + reader->padding_left;
    if (reader->adrift || !lost)
        return;
    if (reader->content_left && reader->block.id)
        fields_spoil(&reader->fields);
    else if (reader->content_left && reader->frame.type == NGHTTP2_DATA)
        reader->events->on_data_lost(reader, reader->frame.id);
    advance(reader, lost);
}

enum frames_look frames_look(struct slice packet)
{
    bool headers = false, data = false;
    for (struct reader r = reader_of(packet); r.rest.len;) {
        struct frame frame = read_frame_header(&r);
        read_bytes(&r, frame.len);
        if (r.failed || frame.type > NGHTTP2_CONTINUATION || !is_well_formed(frame) ||
            (frame.type == NGHTTP2_PRIORITY && frame.len != PRIORITY_BYTES))
            return FRAMES_NONE;
        headers |= begins_block(frame) || frame.type == NGHTTP2_CONTINUATION;
        data |= frame.type == NGHTTP2_DATA;
    }
    /* Too many other things look like a lone DATA frame. */
    return headers ? FRAMES_HEADERS : data ? FRAMES_NONE : FRAMES_UPKEEP;
}

bool frames_open_server(struct slice bytes)
{
    enum { MAX_SETTINGS = 32 };
    struct reader r = reader_of(bytes);
    struct frame frame = read_frame_header(&r);
    return !r.failed && frame.type == NGHTTP2_SETTINGS && !frame.flags && is_well_formed(frame) &&
           frame.len <= MAX_SETTINGS * SETTING_BYTES;
}
