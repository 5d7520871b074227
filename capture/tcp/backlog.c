/* A binary heap, so that no order of arrival is slow. */
#include "capture/tcp/backlog.h"

#include "core/base/arena.h"

enum { PIECE_BYTES = 2 * sizeof(struct piece) + 32 }; /* the heap doubles, and malloc rounds up */

static bool precedes(const struct piece *a, const struct piece *b)
{
    if (a->position != b->position)
        return a->position < b->position;
    /* A reset must not hide data that was sent from the same position. */
    return !a->bytes.len == !b->bytes.len ? a->time_ns < b->time_ns : a->bytes.len > 0;
}

void backlog_add(struct backlog *backlog, const struct piece *piece)
{
    if (backlog->count == backlog->capacity) {
        backlog->capacity = max_size(4, backlog->capacity * 2);
        backlog->heap = must_realloc(backlog->heap, backlog->capacity * sizeof(*piece));
    }
    size_t at = backlog->count++, len = piece->bytes.len;
    for (; at > 0 && precedes(piece, &backlog->heap[(at - 1) / 2]); at = (at - 1) / 2)
        backlog->heap[at] = backlog->heap[(at - 1) / 2];
    backlog->heap[at] = *piece;
    backlog->heap[at].bytes.ptr = len ? memcpy(must_realloc(NULL, len), piece->bytes.ptr, len) : NULL;
    backlog->held_bytes += PIECE_BYTES + len;
}

const struct piece *backlog_first(const struct backlog *backlog)
{
    return backlog->count ? backlog->heap : NULL;
}

void backlog_drop_first(struct backlog *backlog)
{
    struct piece *heap = backlog->heap;
    backlog->held_bytes -= PIECE_BYTES + heap->bytes.len;
    free((void *)heap->bytes.ptr);
    if (--backlog->count == 0) {
        backlog_free(backlog);
        return;
    }
    const struct piece *last = &heap[backlog->count];
    size_t at = 0;
    for (size_t child = 1; child < backlog->count; child = 2 * at + 1) {
        if (child + 1 < backlog->count && precedes(&heap[child + 1], &heap[child]))
            child++;
        if (!precedes(&heap[child], last))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = *last;
}

void backlog_free(struct backlog *backlog)
{
    for (size_t i = 0; i < backlog->count; i++)
        free((void *)backlog->heap[i].bytes.ptr);
    free(backlog->heap);
    *backlog = (struct backlog){0};
}
