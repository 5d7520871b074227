/* The person whom a scenario's agent asks for approval. */
#pragma once

#include "core/base/settings.h"

enum approval { APPROVAL_GRANTED, APPROVAL_DENIED, APPROVAL_UNANSWERED };

/* Something that a request must say, in any one of these fields. */
struct approval_part {
    struct slice name;
    slice_list fields;
};

struct approver {
    LIST(enum approval) answers; /* one for each request; the last stays */
    LIST(struct approval_part) parts;
};

/* `section` is a scenario's `approvals`. */
const struct approver *approver_read(const struct settings *s, const struct yaml *section, struct error *err);
