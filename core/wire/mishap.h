/* What is to go wrong with an answer on its way to the client. A zeroed one is nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct mishap {
    int64_t delay_ns;    /* from the request to the answer, or to the reset if there is no answer */
    int64_t back_off_ns; /* for which the answer tells the client to wait */
    bool resets;         /* in place of an answer */
    bool breaks_off;     /* after what there is of an unfinished answer */
};
