/* Tells the operator, once each, what a live capture outlasts. */
#pragma once

#include "capture/capture.h"

/* Says how `now` differs from `*told`, and brings that up to date. */
void upsets_tell(struct capture_upsets *told, struct capture_upsets now, const char *interface);
