/*
 * Takes the copies of requests that a proxy mirrors to us. A thread of its own answers each at once, so that
 * the proxy never waits for redaction or the disk.
 */
#pragma once

#include "capture/budget.h"
#include "capture/exchange.h"
#include "core/base/counter.h"
#include "core/base/error.h"

struct mirror;

/*
 * `address` is "PORT" or ":PORT" for loopback, or "HOST:PORT". Requests that come while their share of
 * the budget waits to be taken are dropped and counted.
 */
MUST_CHECK struct mirror *mirror_open(const char *address, const struct budget *budget, struct error *err);
/* Begins to answer, on a thread of its own, unless it does already. Until then, connections wait. */
MUST_CHECK bool mirror_serve(struct mirror *m, struct error *err);
/* Takes NULL. */
void mirror_close(struct mirror *mirror);
/* "127.0.0.1:9000". */
const char *mirror_address(const struct mirror *mirror);

/* The oldest request, which the caller frees; or NULL if none came in `wait_ms`. */
struct exchange *mirror_next(struct mirror *mirror, int wait_ms);
/* Whether requests were dropped since the last call, and between which times. */
bool mirror_take_loss(struct mirror *mirror, int64_t *from_ns, int64_t *until_ns);
/* Stops listening. What has been answered can still be taken. */
void mirror_stop(struct mirror *mirror);
/* As they are now. Valid until the next call. */
struct counters mirror_counters(struct mirror *mirror);
