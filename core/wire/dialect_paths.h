/* Where a model's reply keeps its text and tool calls, as a tree of steps. */
#pragma once

#include "core/base/slice.h"

enum part {
    PART_TEXT,
    PART_ASIDE, /* reasoning, a refusal, a transcript: text, but not the reply */
    PART_TOOL_ID,
    PART_TOOL_NAME,
    PART_NEW_TOOL_NAME, /* in a dialect whose calls come whole and have no id */
    PART_ARGUMENTS,
};

struct part_row {
    const char *path; /* "*" is each element of an array */
    enum part part;
    const char *types; /* if set, the "type" beside the value must be one of these */
};

/* Neighbouring rows that agree so far share a step, so that each id is taken with its own arguments. */
struct path_step {
    struct slice key;
    const struct part_row *rows; /* those that end here */
    size_t row_count;
    struct path_step *first, *next;
};

/* The first steps, of all dialects and of those that count only within Bedrock's frames. For any thread. */
const struct path_step *reply_paths(void);
const struct path_step *bedrock_reply_paths(void);
