/* What came of a call, whatever the protocol. Private to sink/. */
#pragma once

#include "core/base/json.h"
#include "sink/sink.h"

/* The JSON that answered it, out of its protocol's envelope; or NULL. */
const struct json *call_result(struct arena *arena, const struct call *call);
