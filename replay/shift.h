/* The agent's clock under --clock recorded. What the agent sends is stamped by that clock too, or the times
 * in it would not be recognised as "now". Private to replay/. */
#pragma once

#include "core/case/case.h"

/* A stream that may yet be given an end, by the real clock. */
struct open_stream {
    struct message *message;
    int64_t ended_ns;
};

/* Of one case. A zeroed one is the real clock. */
struct shift {
    int64_t seconds;
    bool is_set;
    LIST(struct open_stream) streams;
};

/* Moves the clock to the time of a recorded turn, if that is known. Within a case it never goes back. */
void shift_to(struct shift *shift, int64_t recorded_ns, int64_t now_ns);
/* Takes a message that the real clock has stamped, or NULL. It must outlive `shift`. */
void shift_stamp(struct shift *shift, struct arena *arena, struct message *m);
/* For the streams that have ended since they were stamped. */
void shift_stamp_ends(struct shift *shift);
