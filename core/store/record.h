/* What the writer and the queue share: a case as a line that is sure to be readable. */
#pragma once

#include "core/base/buffer.h"
#include "core/store/store.h"

/* Appends the case and a line feed; or nothing, if it passes a limit of the reader's. */
MUST_CHECK bool record_write_case(struct buffer *out, const struct agent_case *c, struct slice header_key_id,
                                  struct error *err);
