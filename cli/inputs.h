/* The cases of several fixtures and folders, one after another, narrowed to chosen ids if there are any. */
#pragma once

#include "cli/command.h"
#include "core/store/store.h"

struct input {
    const char *path;
    struct store_reader *reader;
};

struct inputs {
    LIST(struct input) list;
    size_t current;
};

#define AUTO_INPUTS AUTO(inputs_close)

/* Fails at once if a path cannot be read, or an id is in none of them. */
MUST_CHECK bool inputs_open(struct inputs *inputs, struct arena *arena, word_list paths, word_list ids,
                            struct error *err);
/* NULL at the end. */
struct agent_case *inputs_next(struct inputs *inputs);
/* Where the last case came from. */
const char *inputs_path(const struct inputs *inputs);
/* 0 if it is not known. */
uint64_t inputs_case_count(const struct inputs *inputs);
/* False if anything read so far was damaged. */
MUST_CHECK bool inputs_intact(const struct inputs *inputs, struct error *err);
void inputs_close(struct inputs *inputs);
