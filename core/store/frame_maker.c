#include "core/store/frame_maker.h"

#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/store/index.h"
#include "core/store/io.h"
#include "core/store/record.h"

#define MAX_WAIT_NS (500 * NS_PER_MS)

static void prepare(struct frame_maker *m)
{
    if (!m->compressor)
        m->compressor = compressor_new();
    size_t frame_bytes = compressor_frame_bytes(m->compressor);
    if (m->text.len >= HUGE_PAGE_BYTES / 4 && m->text.capacity < frame_bytes)
        buffer_reserve_huge(&m->text, frame_bytes + HUGE_PAGE_BYTES - m->text.len);
}

bool maker_add_case(struct frame_maker *m, const struct agent_case *c, struct slice key_id, struct error *err)
{
    prepare(m);
    if (!record_write_case(&m->text, c, key_id, err))
        return false;
    compressor_follow(m->compressor, buffer_slice(&m->text));
    index_add_id(&m->ids, c->id);
    m->cases++;
    return true;
}

void maker_add_record(struct frame_maker *m, struct slice json)
{
    prepare(m);
    buffer_add(&m->text, json);
    buffer_add_byte(&m->text, '\n');
}

void maker_add_header(struct frame_maker *m, const struct store_target *target)
{
    AUTO_BUFFER struct buffer header = {0};
    buffer_printf(&header, "{\"type\":\"header\",\"format\":%d,\"redacted\":%s", FIXTURE_FORMAT,
                  target->redacted ? "true" : "false");
    if (target->key_id.len)
        json_write_member(&header, "key_id", target->key_id);
    buffer_add_byte(&header, '}');
    maker_add_record(m, buffer_slice(&header));
    if (target->provenance.len)
        maker_add_record(m, target->provenance);
}

bool maker_is_full(const struct frame_maker *m)
{
    return m->text.len && m->text.len >= compressor_frame_bytes(m->compressor);
}

bool maker_is_due(struct frame_maker *m, int64_t now_ns)
{
    if (m->text.len && m->due_ns == 0)
        m->due_ns = now_ns + MAX_WAIT_NS;
    return m->text.len && now_ns >= m->due_ns;
}

void maker_finish(struct frame_maker *m, struct frame *frame)
{
    compress_frame(m->compressor, &frame->bytes, buffer_slice(&m->text));
    buffer_add(&frame->ids, buffer_slice(&m->ids));
    frame->cases = m->cases;
    buffer_recycle(&m->text);
    m->ids.len = m->cases = 0;
    m->due_ns = 0;
}

void maker_free(struct frame_maker *m)
{
    compressor_free(m->compressor);
    buffer_free(&m->text);
    buffer_free(&m->ids);
}

void frame_recycle(struct frame *frame)
{
    buffer_recycle(&frame->bytes);
    frame->ids.len = frame->cases = 0;
}

void frame_free(struct frame *frame)
{
    buffer_free(&frame->bytes);
    buffer_free(&frame->ids);
}
