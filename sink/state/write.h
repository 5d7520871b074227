/* What the candidate's writes do to records. Private to sink/state/. */
#pragma once

#include "sink/state/answers.h"
#include "sink/state/list.h"

/* Applies a write that production made too. Silent unless the record is no longer production's. */
enum certainty write_as_recorded(struct place *p, const struct entry *entry, struct call *call);
/* Applies a write of the candidate's own, and puts the record into `answer`, a made-up one. */
enum certainty write_departing(struct place *p, struct precedent precedent, struct message *answer);
/* Puts the record, as it stands, in the place of the one in `answer`. */
void show_record(const struct place *p, struct message *answer);
