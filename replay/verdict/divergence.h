/*
 * Where a conversation left production's. The recorded turns after that may answer what the candidate never
 * said, so what differs in them is not a finding of its own. Private to replay/verdict/.
 */
#pragma once

#include "core/case/case.h"

/* Notes a turn whose replies, the second from a live model, differ in what they ask or state. */
void weigh_live_reply(struct verdict *verdict, size_t turn, const struct message *recorded,
                      const struct message *made);
/* Once all differences are listed: settles the first turn that differs, and marks what comes after it. */
void mark_consequences(struct verdict *verdict);
