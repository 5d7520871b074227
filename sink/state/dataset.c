#include "sink/state/dataset.h"

struct row {
    struct slice id, json;
    size_t surrogates_end; /* its own start where those of the row before end */
};

struct dataset {
    struct arena *arena;
    struct slice id_field;
    LIST(struct row) rows;
    LIST(struct surrogate) surrogates;
    uint32_t *slots; /* by the hash of an id, the row's index plus one; never more than half full */
    size_t slot_count;
};

struct dataset *dataset_new(struct arena *arena, struct slice id_field)
{
    enum { FIRST_SLOT_COUNT = 64 };
    struct dataset *data = arena_new(arena, struct dataset);
    *data = (struct dataset){
        .arena = arena, .id_field = arena_copy(arena, id_field), .slot_count = FIRST_SLOT_COUNT};
    data->slots = arena_array(arena, uint32_t, FIRST_SLOT_COUNT);
    return data;
}

/* The one that holds this id, or else the free one that would. */
static uint32_t *slot_for(const struct dataset *data, struct slice id)
{
    for (uint64_t probe = hash_bytes(id);; probe++) {
        uint32_t *slot = &data->slots[probe & (data->slot_count - 1)];
        if (!*slot || slice_equal(data->rows.items[*slot - 1].id, id))
            return slot;
    }
}

void dataset_append(struct dataset *data, struct slice id, struct slice record)
{
    *list_push(data->arena, &data->rows) =
        (struct row){arena_copy(data->arena, id), arena_copy(data->arena, record), data->surrogates.count};
    size_t indexed = data->rows.count - 1;
    if (data->rows.count * 2 > data->slot_count) {
        data->slot_count *= 4;
        data->slots = arena_array(data->arena, uint32_t, data->slot_count);
        indexed = 0;
    }
    for (; indexed < data->rows.count; indexed++)
        *slot_for(data, data->rows.items[indexed].id) = (uint32_t)indexed + 1;
}

bool dataset_add(struct dataset *data, struct slice record, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *field = data->id_field.ptr;
    struct slice id = json_text(&scratch, json_get(json_parse(&scratch, record, NULL), field));
    if (id.len == 0) {
        error_set(err, "the record has no '%s' that is a text or a number", field);
        return fail_hint(err, "give it one, or name the field that holds the id with 'id:'");
    }
    size_t earlier = dataset_find(data, id);
    if (earlier != NOT_FOUND) {
        error_set(err, "record %zu has the same '%s' as record %zu", data->rows.count + 1, field,
                  earlier + 1);
        return fail_hint(err, "give each record an id of its own, or name another field with 'id:'");
    }
    if (data->rows.count == DATASET_MAX_RECORDS) {
        error_set(err, "a collection holds at most %d records", DATASET_MAX_RECORDS);
        return fail_hint(err, "export fewer");
    }
    dataset_append(data, id, record);
    return true;
}

void dataset_keep_surrogates(struct dataset *data, const struct agent_case *redacted)
{
    struct arena *arena = data->arena;
    EACH (s, redacted->surrogates)
        *list_push(arena, &data->surrogates) = (struct surrogate){
            arena_copy(arena, s->kind), arena_copy(arena, s->text), arena_copy(arena, s->tag)};
    data->rows.items[data->rows.count - 1].surrogates_end = data->surrogates.count;
}

bool dataset_has_surrogates(const struct dataset *data)
{
    return data->surrogates.count > 0;
}

void dataset_lend_surrogates(const struct dataset *data, size_t index, struct agent_case *c,
                             struct map *listed)
{
    const struct row *row = &data->rows.items[index];
    for (size_t i = index ? row[-1].surrogates_end : 0; i < row->surrogates_end; i++) {
        const struct surrogate *surrogate = &data->surrogates.items[i];
        if (map_get(listed, surrogate->tag))
            continue;
        map_put(listed, surrogate->tag, c);
        *list_push(&c->arena, &c->surrogates) = *surrogate;
    }
}

size_t dataset_count(const struct dataset *data)
{
    return data->rows.count;
}

struct slice dataset_record(const struct dataset *data, size_t index)
{
    return data->rows.items[index].json;
}

struct slice dataset_id(const struct dataset *data, size_t index)
{
    return data->rows.items[index].id;
}

size_t dataset_find(const struct dataset *data, struct slice id)
{
    uint32_t found = *slot_for(data, id);
    return found ? found - 1 : NOT_FOUND;
}

struct slice dataset_id_field(const struct dataset *data)
{
    return data->id_field;
}
