/* A review file, as it is read and written. Part of report.h. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"
#include "report/assessment.h"

enum { REVIEW_MAX_BYTES = 64 * 1024 * 1024 };

#define PASSING_GRADE 0.5

struct review_mark {
    struct slice change, case_id; /* one of the two */
    enum mark mark;
    struct slice reason, reviewer;
    bool is_bound; /* a case's mark: it holds only for `causes` */
    slice_list causes;
    size_t line;
};

struct review_grade {
    struct slice case_id;
    struct slice prose; /* the digest of what was graded; empty for whatever the case says */
    double grade;
    struct slice model;  /* empty for a person */
    struct slice rubric; /* its digest, or empty */
    struct slice reason, reviewer;
    size_t line;
};

struct review_file {
    const char *path;
    struct slice reviewer;
    LIST(struct review_mark) marks;
    LIST(struct review_grade) grades;
};

/* JSON or YAML. Both start from a zeroed struct, and the result lives in `arena`. The first borrows `text`.
 */
MUST_CHECK bool review_file_parse(struct arena *arena, const char *path, struct slice text,
                                  struct review_file *file, struct error *err);
MUST_CHECK bool review_file_read(struct arena *arena, const char *path, struct review_file *file,
                                 struct error *err);
/* As JSON, an entry a line. */
void review_file_write(struct buffer *out, const struct review_file *file);

/* "pass", "fail", or a number from 0 to 1. */
MUST_CHECK bool review_parse_grade(struct slice text, double *grade);
/* All of a review or a rubric, which may be a pipe. */
MUST_CHECK bool review_read_text(struct arena *arena, const char *path, size_t max_bytes, struct slice *text,
                                 struct error *err);
