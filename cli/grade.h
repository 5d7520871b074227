/* The parts of `understudy grade`: what a grader is shown, and the two who can grade it. */
#pragma once

#include "replay/endpoint/endpoint.h"
#include "report/report.h"

/* A customer's message and the replies to it, or one field that was reworded. */
struct passage {
    struct slice customer, field;
    struct slice production, candidate;
};

typedef LIST(struct passage) passage_list;

/* Empty if the run kept nothing that the candidate wrote. Borrows from `c` or `arena`. */
passage_list passages_of(struct arena *arena, const struct agent_case *c);

enum grade_result {
    GRADE_GIVEN,
    GRADE_SKIPPED, /* the error says why */
    GRADE_QUIT,    /* the grader has had enough */
    GRADE_FAILED,  /* no later case would fare better; the error says why */
};

struct model_grader {
    struct endpoint endpoint;
    int64_t timeout_ns;
    uint64_t tokens; /* spent so far */
};

/* Both fill in the grade's value and its reason, which lives in `arena`. */
enum grade_result grade_by_model(struct model_grader *grader, struct arena *arena, struct slice rubric,
                                 passage_list passages, struct review_grade *grade, struct error *err);
enum grade_result grade_by_person(struct arena *arena, struct slice rubric, passage_list passages,
                                  struct review_grade *grade, struct error *err);

/* False unless the answer is one JSON object with one grade, bare or in a code fence. */
MUST_CHECK bool grade_read_answer(struct arena *arena, struct slice answer, struct review_grade *grade);
