/* What the evidence cannot show, in plain words. Private to the scorecard. */
#pragma once

#include "report/scorecard.h"

/* Fills in `caveats`, from the rest of the card. */
void caveats_write(struct arena *arena, struct scorecard *card);
