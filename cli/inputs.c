#include "cli/inputs.h"

#include "cli/account.h"
#include "cli/scenario_set.h"
#include "cli/terminal.h"

static bool open_each(struct inputs *inputs, struct arena *arena, word_list paths, const char *id,
                      struct error *err)
{
    EACH (path, paths) {
        AUTO_STORE_READER struct store_reader *reader = store_open(*path, err);
        if (!reader)
            return false;
        if (!id || store_select(reader, slice_of(id), err))
            *list_push(arena, &inputs->list) = (struct input){*path, TAKE(reader)};
    }
    return true;
}

/* `id` may be NULL. A scenario's whole id is never taken for the start of another's. */
static bool add_cases(struct inputs *inputs, struct arena *arena, struct scenario_set *set, const char *id,
                      struct error *err)
{
    size_t before = inputs->list.count, starting = 0;
    bool is_whole = false;
    EACH (listed, set->list) {
        starting += slice_starts_with(listed->id, slice_of(id));
        is_whole = is_whole || slice_equal(listed->id, slice_of(id));
    }
    if (id && !is_whole && starting > 1) {
        error_set(err, "the ids of %zu scenarios start with %s", starting, id);
        return fail_hint(err, "give more of it; `understudy ls` lists them");
    }
    EACH (listed, set->list)
        if (listed->c && (is_whole ? slice_equal : slice_starts_with)(listed->id, slice_of(id)))
            *list_push(arena, &inputs->list) = (struct input){listed->path, .scenario = TAKE(listed->c)};
    if (!is_whole && !open_each(inputs, arena, set->fixtures, id, err))
        return false;
    if (starting || inputs->list.count > before)
        return true;
    if (set->list.count) {
        error_set(err, "no scenario or case has an id that starts with %s", id);
        error_hint(err, "`understudy ls` lists them");
    }
    return false;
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
    AUTO(scenario_set_free) struct scenario_set set = {.fixtures = paths, .files = paths};
    if (inputs->scenarios.are_taken && !scenario_set_load(&set, arena, paths, &inputs->scenarios, err))
        return false;
    inputs->files = set.files;
    for (size_t i = 0; i < ids.count; i++)
        if (!was_named_before(ids, i) && !add_cases(inputs, arena, &set, ids.items[i], err))
            return false;
    return ids.count || add_cases(inputs, arena, &set, NULL, err);
}

struct agent_case *inputs_next(struct inputs *inputs)
{
    for (;; inputs->current++) {
        struct input *input = &inputs->list.items[inputs->current];
        struct agent_case *c = input->reader ? store_next(input->reader) : TAKE(input->scenario);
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
        uint64_t count = input->reader ? store_case_count(input->reader) : 1;
        if (count == 0)
            return 0;
        total += count;
    }
    return total;
}

bool inputs_intact(const struct inputs *inputs, struct error *err)
{
    EACH (input, inputs->list)
        if (input->reader && !store_intact(input->reader, err))
            return false;
    return true;
}

void inputs_close(struct inputs *inputs)
{
    EACH (input, inputs->list) {
        if (input->reader && store_tally(input->reader)->live_fixtures) {
            print_styled(stderr, STYLE_PLAIN, "%s is still being written, and was read as far as it went",
                         input->path);
            fputc('\n', stderr);
        }
        if (input->reader)
            account_print_stream_lacks(stderr, input->reader);
        store_reader_free(input->reader);
        case_free(input->scenario);
    }
    *inputs = (struct inputs){0};
}
