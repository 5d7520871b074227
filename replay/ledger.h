/* How a replayer writes in the run's ledger. Private to replay/; any thread may call these. */
#pragma once

#include "redact/redact.h"
#include "replay/replay.h"

bool ledger_is_harmless(const struct ledger *l, struct slice address);
void ledger_note_refusal(struct ledger *l, struct redactor *redactor, struct slice address, const char *what);
/* Call just before the sandbox is stopped. */
void ledger_note_changes(struct ledger *l, struct redactor *redactor, struct sandbox *sandbox);
