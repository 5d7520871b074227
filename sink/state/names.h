/* What an API may call the id and the envelopes of a collection's records. Private to sink/state/. */
#pragma once

#include "sink/state/place.h"

bool is_plural(struct slice word);
/* "order" of the collection /v1/orders. */
struct slice singular(const struct place *p);
/* "work_order" of "work-order" and "workOrder". */
struct slice snake_case(struct arena *arena, struct slice name);

/* These give names, likeliest first, with spaces between. */
struct slice spellings(const struct place *p, struct slice name);
struct slice id_names(const struct place *p);
struct slice envelope_names(const struct place *p);
struct slice list_names(const struct place *p, struct slice path);
