#include "core/store/nats/bookmark.h"

#include <inttypes.h>

#define OPENING "understudy has read "

struct bookmark bookmark_of(struct api_result consumer)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice text = json_text(&scratch, json_path(consumer.json, "config.description"));
    struct bookmark mark = {0};
    mark.is_set = slice_skip(&text, S(OPENING)) && slice_to_u64(slice_cut(&text, '+'), &mark.read) &&
                  slice_to_u64(text, &mark.counted);
    return mark.is_set ? mark : (struct bookmark){0};
}

struct slice bookmark_text(struct arena *arena, struct bookmark mark)
{
    return mark.is_set ? arena_printf(arena, OPENING "%" PRIu64 "+%" PRIu64, mark.read, mark.counted) : S("");
}

uint64_t bookmark_floor(struct api_result consumer, uint64_t last)
{
    bool has_work = api_number(consumer, "num_pending") || api_number(consumer, "num_ack_pending");
    return has_work ? min_size(api_number(consumer, "ack_floor.stream_seq"), last) : last;
}

uint64_t bookmark_removed_after(struct api_result stream, uint64_t sequence)
{
    uint64_t first = api_number(stream, "state.first_seq");
    uint64_t removed = first > sequence + 1 ? first - sequence - 1 : 0;
    EACH_JSON (deleted, json_path(stream.json, "state.deleted")) {
        int64_t number;
        removed += json_to_int(deleted, &number) && (uint64_t)number > sequence && (uint64_t)number >= first;
    }
    return removed;
}
