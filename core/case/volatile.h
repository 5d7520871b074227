/* Differences that mean nothing, because each side minted the value itself. */
#pragma once

#include "core/case/compare.h"

struct message_pair {
    const struct comparison *sides;
    struct arena *scratch;
    const struct message *recorded, *made;
    alias_list minted; /* the ids passed over so far, in `scratch` */
};

/* `before` and `after` stand under `field` in the recorded and the candidate's message. */
bool differs_only_in_volatile(struct message_pair *pair, struct slice field, struct slice before,
                              struct slice after);
/* Narrower than what redaction hides: an "account_token" may well say whom to pay. */
bool is_own_credential(struct slice field, struct slice value);
