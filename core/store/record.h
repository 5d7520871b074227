/* What the writer and the queue share: a case as a line that is sure to be readable, and its compression. */
#pragma once

#include "core/base/buffer.h"
#include "core/store/store.h"

#include <zstd.h>

/* Appends the case and a line feed; or nothing, if it passes a limit of the reader's. */
MUST_CHECK bool record_write_case(struct buffer *out, const struct agent_case *c, struct slice header_key_id,
                                  struct error *err);

ZSTD_CCtx *compressor_new(void);
/* Appends one frame, with its size and checksum. */
void compress_frame(ZSTD_CCtx *compressor, struct buffer *out, struct slice text);
