/* What a stream holds when it is opened, read without consuming anything. */
#pragma once

#include "core/store/findings.h"

struct snapshot;

/* Borrows `findings`, which get the damage, the provenance and the accounts. */
struct snapshot *snapshot_open(const char *url, struct findings *findings, struct error *err);
/* Before the first case: passes over all but the last so many messages. */
void snapshot_keep_last(struct snapshot *s, uint64_t messages);
/* Without the credential. */
const char *snapshot_url(const struct snapshot *s);
/* NULL at the end. */
struct agent_case *snapshot_next(struct snapshot *s);
/* Takes NULL. */
void snapshot_close(struct snapshot *s);
