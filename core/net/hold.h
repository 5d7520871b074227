/* Bytes for a link that must wait, and those that queue up behind them. Private to core/net/. */
#pragma once

#include "core/net/link.h"

enum hold_sequel { HOLD_THEN_GO_ON, HOLD_THEN_FINISH, HOLD_THEN_RESET };

/* A zeroed one holds nothing. It must not move while it does. */
struct hold {
    uv_timer_t *timer;
    struct link *link;
    struct buffer bytes;
    enum hold_sequel sequel;
};

/* Does nothing if it is holding already. */
void hold_start(struct hold *hold, uv_loop_t *loop, int64_t delay_ns);
/* At once, unless it is holding. */
void hold_write(struct hold *hold, struct link *link, struct slice bytes, enum hold_sequel sequel);
/* Ends the wait now. */
void hold_release(struct hold *hold);
/* Drops what is held. */
void hold_free(struct hold *hold);
