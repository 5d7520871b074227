/* What a run was made from and with. docs/provenance.md has the record's fields. */
#pragma once

#include "cli/command.h"
#include "core/base/json.h"

#include <stdio.h>

/* Fills a `word_list`, for a command that takes labels and plays nothing. */
extern const struct option_def label_options[];

/* `labels` are NAME=VALUE, here and below. Of two with one name, the last holds. */
MUST_CHECK bool labels_check(word_list labels, struct error *err);
/* A JSON object. */
struct slice labels_as_json(struct arena *arena, word_list labels);

/* The record, for `struct store_target`. `inputs` are files and folders. */
struct slice provenance_record(const struct invocation *call, const char *written_by,
                               const struct world *world, word_list inputs, word_list labels);
/* Prints such a record as indented lines, or that there is none. */
void provenance_print(FILE *to, struct slice record);

/* The scenarios that were written against other versions than a run's. Starts zeroed. */
struct outdated {
    slice_list warnings; /* the first few that differ */
    uint64_t plays;
};

/* Adds a warning to the verdict for each label of the case's scenario that is not among `labels`. */
void outdated_flag(struct outdated *o, struct arena *arena, word_list labels, struct agent_case *played);
void outdated_print(FILE *to, const struct outdated *o);
