/* One case being redacted. Private to redact/. */
#pragma once

#include "redact/rules/ruling.h"

/* A place in the case, and what was read from it. */
struct place {
    struct slice *text;
    struct node *node;
    struct message *body_of;       /* NULL for a target or a header */
    struct slice stand_in;         /* for a text that cannot be inspected */
    const struct message *request; /* of its exchange */
    bool is_compared;              /* by a verdict */
};

/* One case on its way through the two passes. */
struct job {
    struct redactor *r;
    struct arena arena;
    struct knowledge knowledge;
    struct tree tree;
    LIST(struct place) places;
    struct key key; /* the redactor's, or one for this case alone */
    struct ruling ruling;
    const struct message *compared; /* the request being read, if a verdict compares it */
    bool reads_compared;
    LIST(struct message *) messages;
};

/* The first pass: lists every place in the case that holds text, and learns from it. */
void job_read_case(struct job *job, struct agent_case *c, bool with_verdict);
/* Once it is rewritten under rules: masks the amounts and accounts that would undo them. */
void job_mask_sums(struct job *job, struct agent_case *c);
