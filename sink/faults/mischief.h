/* Visits a trial's faults on the calls of one case. Private to sink/. */
#pragma once

#include "core/wire/mishap.h"
#include "sink/recording.h"
#include "sink/scene.h"

struct mischief; /* lives in the scene's arena */

struct mischief *mischief_new(const struct scene *scene, const struct recording *recording);
/* Before anything answers the call. True if a fault has turned it away, with an error or with no response. */
bool mischief_waylays(struct mischief *m, struct call *call);
/*
 * Once it has its answer, and has had its effect. `entry` is production's same call, or NULL. A repeat is an
 * attempt under a key that was used before. True if the client does not get that answer.
 */
bool mischief_spoils(struct mischief *m, struct call *call, const struct entry *entry, bool is_repeat);
/* For a call whose answer is passed on as it comes, and so can only be late. */
void mischief_delays(struct mischief *m, struct call *call);

/* As in sink.h. */
const struct mishap *mischief_mishap(const struct mischief *m, const struct message *request);
struct call mischief_undone(const struct mischief *m, const struct call *call);
bool mischief_repeats_webhook(struct mischief *m, const struct message *request);
