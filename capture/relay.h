/*
 * Passes what the flows yield on to the cases, and gives each half its share of the memory. With a thread of
 * their own the cases run a little behind, but see just what they would have seen in step, so the result is
 * the same. All of these are for the thread that reads the flows.
 */
#pragma once

#include "capture/budget.h"
#include "capture/cases/cases.h"
#include "core/base/error.h"

struct relay;

/* Borrows both. */
struct relay *relay_new(struct cases *cases, const struct budget *budget);
/* Takes NULL. */
void relay_free(struct relay *relay);

/* Until relay_join(), the cases may be at work on either thread. Call relay_catch_up() before you touch them.
 */
MUST_CHECK bool relay_start_thread(struct relay *relay, struct error *err);
void relay_catch_up(struct relay *relay);
void relay_join(struct relay *relay);

/* With a thread, these stand in for `cases_events`. Their `user` is the `struct relay`. */
extern const struct exchange_events relay_events;
/* As cases_is_outbound(). */
bool relay_is_outbound(void *user, struct endpoint client, struct endpoint server);

/* Before each packet and each wait, with what the flows hold. Sets this thread's allowance. */
void relay_begin_work(struct relay *relay, size_t arriving_bytes);
/* As cases_tick(). */
void relay_tick(struct relay *relay, int64_t now_ns);
/* From within an event of the cases: the budget's share for work, and what the pool has spare. */
size_t relay_work_bytes(const struct relay *relay);
