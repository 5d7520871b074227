#include "cli/copy_parts.h"

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/case/join.h"

#include <stdlib.h>

struct part_name part_name_of(const struct agent_case *c)
{
    if (!c->key_id.len || !c->id.len)
        return (struct part_name){0};
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%zu %zu ", c->key_id.len, c->id.len);
    buffer_add(&text, c->key_id);
    buffer_add(&text, c->id);
    uint64_t conversation = hash_bytes(buffer_slice(&text)) | 1;
    buffer_add_byte(&text, ' ');
    buffer_add(&text, c->scope);
    return (struct part_name){conversation, case_may_be_part(c) ? hash_bytes(buffer_slice(&text)) | 1 : 0};
}

struct part *parts_add(struct parts *parts, struct part_name name, struct error *err)
{
    if (parts->count == UINT32_MAX) {
        error_set(err, "one copy takes at most 4 billion cases");
        return NULL;
    }
    if (parts->count == parts->capacity) {
        parts->capacity = max_size(1024, 2 * parts->capacity);
        parts->items = must_realloc(parts->items, parts->capacity * sizeof(*parts->items));
    }
    parts->items[parts->count] = (struct part){name};
    return &parts->items[parts->count++];
}

static int compare_parts(const void *left, const void *right, void *items)
{
    const struct part *a = (struct part *)items + *(const uint32_t *)left;
    const struct part *b = (struct part *)items + *(const uint32_t *)right;
    if (a->name.conversation != b->name.conversation)
        return a->name.conversation < b->name.conversation ? -1 : 1;
    if (a->name.joins != b->name.joins)
        return a->name.joins < b->name.joins ? -1 : 1;
    return (a > b) - (a < b);
}

static uint64_t chain_conversation(struct part *items, const uint32_t *order, size_t count)
{
    bool erased = false;
    for (size_t i = 0; i < count; i++)
        erased |= items[order[i]].erased;
    uint64_t oversized = 0, bytes = 0;
    for (size_t i = 0; i < count; i++) {
        struct part *part = &items[order[i]], *before = i ? &items[order[i - 1]] : NULL;
        bool belongs = before && part->name.joins && part->name.joins == before->name.joins;
        part->erased = erased;
        part->follows = belongs && bytes <= MAX_JOINED_BYTES;
        oversized += belongs && !part->follows;
        bytes = (part->follows ? bytes : 0) + part->ticket.json_bytes;
        if (part->follows)
            before->next = order[i];
    }
    return oversized;
}

uint64_t parts_chain(struct parts *parts)
{
    uint32_t *order = must_alloc((parts->count + 1) * sizeof(*order));
    size_t count = 0;
    for (uint32_t i = 0; i < parts->count; i++)
        if (parts->items[i].name.conversation)
            order[count++] = i;
    qsort_r(order, count, sizeof(*order), compare_parts, parts->items);
    uint64_t oversized = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count &&
               parts->items[order[end]].name.conversation == parts->items[order[start]].name.conversation)
            end++;
        oversized += chain_conversation(parts->items, order + start, end - start);
    }
    free(order);
    return oversized;
}

void parts_free(struct parts *parts)
{
    free(parts->items);
}
