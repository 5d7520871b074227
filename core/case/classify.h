/* What kind of call a request is. */
#pragma once

#include "core/case/case.h"

/* Whatever is not known to be harmless is a write. */
enum call_kind classify_call(const struct message *request);

/* Whether a request asks for an OAuth access token. */
bool is_token_grant(const struct message *request);
