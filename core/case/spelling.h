/* People say `refund` for POST /refunds, and `cancel_order` for POST /orders/7/cancel. */
#pragma once

#include "core/wire/message.h"

enum spelling {
    SPELLING_OTHER,
    SPELLING_ALIKE, /* the name says more or less than the request does, and may well mean it */
    SPELLING_SAME,  /* each word of the name is in the request, and what the request does is in the name */
};

/* How a bare name compares with the words of a write, singular or plural. */
enum spelling spelling_of_write(struct slice name, const struct message *request);
