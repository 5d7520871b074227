#include "cli/inputs.h"

static bool open_each(struct inputs *inputs, struct arena *arena, word_list paths, const char *id,
                      struct error *err)
{
    size_t before = inputs->list.count;
    EACH (path, paths) {
        AUTO_STORE_READER struct store_reader *reader = store_open(*path, err);
        if (!reader)
            return false;
        if (!id || store_select(reader, slice_of(id), err))
            *list_push(arena, &inputs->list) = (struct input){*path, TAKE(reader)};
    }
    return inputs->list.count > before;
}

static bool was_named_before(word_list ids, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(ids.items[i], ids.items[index]) == 0)
            return true;
    return false;
}

bool inputs_open(struct inputs *inputs, struct arena *arena, word_list paths, word_list ids,
                 struct error *err)
{
    if (paths.count == 0) {
        error_set(err, "no fixture was given");
        return fail_hint(err, "name a file that `understudy capture` wrote, or a folder of them");
    }
    for (size_t i = 0; i < ids.count; i++)
        if (!was_named_before(ids, i) && !open_each(inputs, arena, paths, ids.items[i], err))
            return false;
    return ids.count || open_each(inputs, arena, paths, NULL, err);
}

struct agent_case *inputs_next(struct inputs *inputs)
{
    for (;; inputs->current++) {
        struct agent_case *c = store_next(inputs->list.items[inputs->current].reader);
        if (c || inputs->current + 1 == inputs->list.count)
            return c;
    }
}

const char *inputs_path(const struct inputs *inputs)
{
    return inputs->list.items[inputs->current].path;
}

uint64_t inputs_case_count(const struct inputs *inputs)
{
    uint64_t total = 0;
    EACH (input, inputs->list) {
        if (store_case_count(input->reader) == 0)
            return 0;
        total += store_case_count(input->reader);
    }
    return total;
}

bool inputs_intact(const struct inputs *inputs, struct error *err)
{
    EACH (input, inputs->list)
        if (!store_intact(input->reader, err))
            return false;
    return true;
}

void inputs_close(struct inputs *inputs)
{
    EACH (input, inputs->list)
        store_reader_free(input->reader);
    *inputs = (struct inputs){0};
}
