/* Redacted cases set aside in a file without a name, so that any number can wait in little memory. */
#pragma once

#include "core/base/error.h"
#include "core/case/case.h"

struct spool;

struct spool_ticket {
    uint64_t offset;
    size_t stored_bytes, json_bytes;
};

struct spool *spool_open(const char *folder, struct error *err);
/* Takes NULL. */
void spool_close(struct spool *s);
MUST_CHECK bool spool_put(struct spool *s, const struct agent_case *c, struct spool_ticket *ticket,
                          struct error *err);
/* The caller frees the case. */
struct agent_case *spool_get(struct spool *s, struct spool_ticket ticket, struct error *err);
