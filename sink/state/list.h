/* Lists of records. Private to sink/state/. */
#pragma once

#include "sink/state/place.h"

enum certainty { STATE_SILENT, STATE_GUESSES, STATE_KNOWS };

/* Turns `answer`, a made-up one, into the page that the request asks for. */
enum certainty list_answer(const struct place *p, struct message *answer);
/* Brings a recorded page in line with the candidate's own writes. Silent if they make no difference to it. */
enum certainty list_amend(const struct place *p, struct message *answer);
