/* What a report says of each file that it read. */
#pragma once

#include "cli/signing.h"
#include "core/store/store.h"
#include "report/report.h"

/*
 * For a reader of one file that has given its last case. Fills all but `is_baseline` and `plays`, in `arena`.
 * `trusted` comes from trusted_keys_load(), and may be empty; its --key is `trusted_key_options`.
 */
void run_facts_fill(struct arena *arena, struct run_facts *facts, const struct store_reader *reader,
                    slice_list trusted);
