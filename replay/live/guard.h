/* Which model requests may leave the machine. Private to replay/. */
#pragma once

#include "core/wire/message.h"

/* What in the request would have the provider do more than infer; NULL if nothing. It never quotes the
 * request. */
const char *guard_objection(const struct message *request);
