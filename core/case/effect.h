/* What one action did to the world, as far as its own messages show. */
#pragma once

#include "core/case/money.h"

/* Whether it is an action that was accepted, even if a fault then spoiled the answer. */
bool action_took_effect(const struct call *call);
/* The same for all attempts at one action under one idempotency key. Empty if it has no key. */
struct slice effect_key(struct arena *arena, const struct call *call);
/*
 * A name for each record that it touches: at least one. A name is empty for a new record whose id is not
 * known, which is then unlike any other.
 */
slice_list effect_records(struct arena *arena, const struct call *call);
/* Money counts whichever way it moves. */
struct decimal effect_amount(const struct call *call);
