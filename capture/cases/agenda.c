#include "capture/cases/agenda.h"

#include "core/base/arena.h"

static bool precedes(struct agenda_slot a, struct agenda_slot b)
{
    return a.due_ns != b.due_ns ? a.due_ns < b.due_ns : a.item->serial < b.item->serial;
}

static void put(struct agenda *agenda, struct agenda_slot slot, size_t position)
{
    agenda->heap[position] = slot;
    slot.item->position = position;
}

/* Puts `item` where it belongs, starting from the vacant position `at`. */
static void sift(struct agenda *agenda, struct appointment *item, size_t at)
{
    struct agenda_slot *heap = agenda->heap, slot = {item->due_ns, item};
    for (; at > 1 && precedes(slot, heap[at / 2]); at /= 2)
        put(agenda, heap[at / 2], at);
    for (size_t child; (child = at * 2) <= agenda->count; at = child) {
        child += child < agenda->count && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], slot))
            break;
        put(agenda, heap[child], at);
    }
    put(agenda, slot, at);
}

void agenda_set(struct agenda *agenda, struct appointment *item, int64_t due_ns)
{
    item->due_ns = due_ns;
    if (!item->position && agenda->count + 1 >= agenda->capacity) {
        agenda->capacity = max_size(64, agenda->capacity * 2);
        agenda->heap = must_realloc(agenda->heap, agenda->capacity * sizeof(*agenda->heap));
    }
    sift(agenda, item, item->position ? item->position : ++agenda->count);
}

void agenda_remove(struct agenda *agenda, struct appointment *item)
{
    struct appointment *last = agenda->heap[agenda->count--].item;
    if (last != item)
        sift(agenda, last, item->position);
    item->position = 0;
}

void agenda_free(struct agenda *agenda)
{
    free(agenda->heap);
    *agenda = (struct agenda){0};
}
