#include "core/net/hold.h"

#include "core/base/clock.h"

/* Of replies to a client that talks on without listening. */
enum { MAX_HELD_BYTES = 1024 * 1024 };

static void on_timer(uv_timer_t *timer)
{
    hold_release(timer->data);
}

void hold_start(struct hold *hold, uv_loop_t *loop, int64_t delay_ns)
{
    if (hold->timer || delay_ns == 0)
        return;
    hold->timer = must_alloc(sizeof(*hold->timer));
    uv_timer_init(loop, hold->timer);
    hold->timer->data = hold;
    uv_update_time(loop);
    uv_timer_start(hold->timer, on_timer, (uint64_t)(delay_ns / NS_PER_MS) + 1, 0);
}

void hold_write(struct hold *hold, struct link *link, struct slice bytes, enum hold_sequel sequel)
{
    hold->link = link;
    if (hold->sequel == HOLD_THEN_GO_ON) {
        buffer_add(&hold->bytes, bytes);
        hold->sequel = sequel;
    }
    if (!hold->timer || hold->bytes.len > MAX_HELD_BYTES)
        hold_release(hold);
}

void hold_release(struct hold *hold)
{
    link_write(hold->link, buffer_slice(&hold->bytes));
    if (hold->sequel == HOLD_THEN_FINISH)
        link_finish(hold->link);
    else if (hold->sequel == HOLD_THEN_RESET)
        link_reset(hold->link);
    hold_free(hold);
}

static void free_timer(uv_handle_t *timer)
{
    free(timer);
}

void hold_free(struct hold *hold)
{
    if (hold->timer)
        uv_close((uv_handle_t *)hold->timer, free_timer);
    buffer_free(&hold->bytes);
    *hold = (struct hold){0};
}
