/* Where a report goes: standard output, or a file that is kept only once it is whole. */
#pragma once

#include "cli/report_runs.h"
#include "core/store/output_file.h"

struct report_output {
    FILE *stream;
    bool is_file;
    struct output_file file;
};

/* `path` may be NULL. No file of `runs` or `others` is ever replaced. Needs report_output_close() either way.
 */
MUST_CHECK bool report_output_open(struct report_output *out, const char *path, bool force,
                                   const struct report_runs *runs, word_list others, struct error *err);
MUST_CHECK bool report_output_commit(struct report_output *out, struct error *err);
/* Removes a file that was not committed. */
void report_output_close(struct report_output *out);
