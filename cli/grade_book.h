/* The review file that `understudy grade` adds to. */
#pragma once

#include "core/base/map.h"
#include "report/report.h"

struct grade_book {
    struct arena arena;
    const char *path;
    struct review_grade grader; /* its model, reviewer and rubric */
    struct map graded;          /* what this grader has graded under this rubric */
    LIST(struct review_grade) unsaved;
};

/* The caller sets `path` and `grader`. The file need not exist. Needs grade_book_free(). */
MUST_CHECK bool grade_book_open(struct grade_book *book, struct error *err);
bool grade_book_has(const struct grade_book *book, struct slice case_id, struct slice prose);
/* Copies the case, prose, value and reason of `grade`. */
void grade_book_add(struct grade_book *book, const struct review_grade *grade);
MUST_CHECK bool grade_book_save(struct grade_book *book, struct error *err);
void grade_book_free(struct grade_book *book);
