/* SIGHUP: reads the configuration again. What of it can change while running is in docs/operations.md. */
#pragma once

#include "cli/command.h"
#include "core/base/counter.h"

/* Takes on the new settings, which last until it next succeeds; or refuses them, having changed nothing. */
typedef bool adopt_fn(void *user, const struct invocation *fresh, struct error *err);

struct reloader;

/* While a command starts, a SIGHUP must wait for its reloader, and not end it. */
void hangups_hold(bool held);

/* Catches SIGHUP, and one that was held. Borrows `call`. */
struct reloader *reloader_new(const struct invocation *call, adopt_fn *adopt, void *user);
/* Takes NULL. */
void reloader_free(struct reloader *r);

/* Reloads if the signal has come since the last call, and says how that went. */
void reloader_poll(struct reloader *r);
/* None for NULL. */
struct counters reloader_counters(const struct reloader *r);
