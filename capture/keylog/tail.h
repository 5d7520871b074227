/* Follows one key log by its path. */
#pragma once

#include "capture/tls/tls.h"
#include "core/base/error.h"

struct tail;

/* Borrows both. Reads what is there. Unless `live`, the file must exist, and a pipe is read to its end. */
MUST_CHECK struct tail *tail_open(const char *path, bool live, struct tls *tls, struct error *err);
void tail_close(struct tail *tail);
/* Returns how many secrets were new. */
size_t tail_read(struct tail *tail);
/* Its path, if the last read was not allowed to open the file that it names now. */
const char *tail_denied(const struct tail *tail);
