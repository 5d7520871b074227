#include "core/wire/cues.h"

#include "core/wire/coding.h"
#include "core/wire/grpc.h"
#include "core/wire/sse.h"

struct cue_track cues_begin(struct arena *arena, struct message *m)
{
    enum cue_framing framing = message_is_event_stream(m) ? CUES_EVENTS
                               : message_is_grpc(m)       ? CUES_GRPC
                                                          : CUES_UNFRAMED;
    if (framing != CUES_UNFRAMED && message_has_coding(m))
        framing = CUES_UNFRAMED;
    return (struct cue_track){.message = m, .arena = arena, .framing = framing, .noted_ns = m->started_ns};
}

void cues_add_part(struct cue_track *track, size_t after, int64_t now_ns)
{
    size_t part = track->parts++;
    int64_t delay_ns = now_ns - track->noted_ns;
    delay_ns = delay_ns < MIN_CUE_DELAY_NS ? 0 : delay_ns - delay_ns % NS_PER_MS;
    if (part >= MAX_CUES || (!delay_ns && after == track->after))
        return;
    struct message *m = track->message;
    while (m->cues.count < part)
        *list_push(track->arena, &m->cues) = (struct cue){.after = track->after};
    *list_push(track->arena, &m->cues) = (struct cue){delay_ns, after};
    track->noted_ns += delay_ns;
    track->after = after;
}

/* Cuts where sse_next_event() does. */
static void find_events(struct cue_track *track, struct slice bytes, int64_t now_ns)
{
    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.ptr[i];
        if (c != '\r' && c != '\n') {
            size_t len = sse_line_len(slice_from(bytes, i));
            i += len - 1;
            track->position += len;
            track->in_event = true;
        } else if (track->position) {
            track->position = 0;
        } else if (c == '\r' || !track->after_carriage_return) {
            track->in_event = false;
            cues_add_part(track, 0, now_ns);
        }
        track->after_carriage_return = c == '\r';
    }
    track->last_bytes_ns = now_ns;
}

static void find_grpc_messages(struct cue_track *track, struct slice bytes, size_t after, int64_t now_ns)
{
    while (bytes.len) {
        size_t used = 1;
        if (track->position < GRPC_PREFIX_BYTES) /* the length shifts the flag before it out */
            track->grpc_len = track->grpc_len << 8 | (uint8_t)bytes.ptr[0];
        else
            used = min_size(bytes.len, track->grpc_len - (track->position - GRPC_PREFIX_BYTES));
        bytes = slice_from(bytes, used);
        track->position += used;
        if (track->position == GRPC_PREFIX_BYTES + (uint64_t)track->grpc_len) {
            track->position = 0;
            cues_add_part(track, after, now_ns);
        }
    }
}

void cues_add_bytes(struct cue_track *track, struct slice bytes, size_t after, int64_t now_ns)
{
    if (track->framing == CUES_EVENTS)
        find_events(track, bytes, now_ns);
    else if (track->framing == CUES_GRPC)
        find_grpc_messages(track, bytes, after, now_ns);
}

void cues_end(struct cue_track *track)
{
    if (track->in_event)
        cues_add_part(track, 0, track->last_bytes_ns);
    if (track->message->omitted.len)
        track->message->cues.count = 0;
}
