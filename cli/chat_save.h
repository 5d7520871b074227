/* A talk as a scenario: what was said, what the model answered, and the actions that followed. */
#pragma once

#include "cli/command.h"

struct chat_record {
    const char *start_path; /* of the scenario that it began with, or NULL */
    struct slice start;     /* that scenario's JSON */
    slice_list typed;
    const struct agent_case *candidate;
    const struct replay_options *options;
};

/* Fails now for what chat_save() would refuse later. */
MUST_CHECK bool chat_may_save(const char *path, bool force, struct error *err);
/* Redacts a copy, and writes that. */
MUST_CHECK bool chat_save(const struct chat_record *record, const char *path, bool force, struct error *err);
