#include "replay/shift.h"

#include "core/base/clock.h"

void shift_to(struct shift *shift, int64_t recorded_ns, int64_t now_ns)
{
    if (recorded_ns <= 0)
        return;
    /* Whole seconds, since libfaketime reads a fraction by the agent's locale. */
    int64_t seconds = recorded_ns / NS_PER_SECOND - now_ns / NS_PER_SECOND;
    if (!shift->is_set || seconds > shift->seconds)
        shift->seconds = seconds;
    shift->is_set = true;
}

static void move(const struct shift *shift, int64_t *time_ns)
{
    int64_t moved_ns;
    if (*time_ns && !__builtin_add_overflow(*time_ns, shift->seconds * NS_PER_SECOND, &moved_ns))
        *time_ns = moved_ns;
}

void shift_stamp(struct shift *shift, struct arena *arena, struct message *m)
{
    if (!m || !shift->is_set)
        return;
    move(shift, &m->started_ns);
    move(shift, &m->ended_ns);
    if (m->unfinished || message_is_websocket(m))
        *list_push(arena, &shift->streams) = (struct open_stream){m, m->ended_ns};
}

void shift_stamp_ends(struct shift *shift)
{
    for (size_t i = shift->streams.count; i-- > 0;) {
        struct open_stream *stream = &shift->streams.items[i];
        if (stream->message->ended_ns == stream->ended_ns)
            continue;
        move(shift, &stream->message->ended_ns);
        *stream = shift->streams.items[--shift->streams.count];
    }
}
