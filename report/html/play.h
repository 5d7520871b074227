/* What the page holds of one play, as JSON on one line. script/types.js describes both objects. */
#pragma once

#include "core/base/buffer.h"
#include "report/assessment.h"

/* Its row in the list of cases. */
void play_write_row(struct buffer *out, const struct assessment *a);
/* What opening it shows, in a bounded size whatever the case's. */
void play_write_detail(struct buffer *out, const struct assessment *a);
