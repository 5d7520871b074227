/* What live calls have cost, against the cap. Private to replay/. */
#pragma once

#include "replay/live/live.h"

#include <pthread.h>

struct live {
    const struct live_options *options;
    pthread_mutex_t lock;
    struct live_spend spent;
    char first_problem[512];
};

/* As the provider reports it, or else at four bytes a token. `response` may be NULL. */
struct live_spend spend_of(const struct live_host *route, const struct message *request,
                           const struct message *response);
/* Books the call's input in advance, so that calls side by side cannot all slip under the cap. False if it
 * would pass it. */
bool ledger_reserve(struct live *live, struct live_spend expected);
void ledger_settle(struct live *live, struct live_spend expected, struct live_spend actual);
PRINTF_LIKE(2) void ledger_note_problem(struct live *live, const char *format, ...);
