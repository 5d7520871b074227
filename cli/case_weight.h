/* What a case will take on its way to the output. */
#pragma once

#include "core/case/case.h"

/* Whether it has compressed gRPC messages, which redaction inflates. */
bool case_may_inflate(const struct agent_case *c);
/* Whether a fixture can hold it, and it can be written within `bytes`, which the case itself counts towards.
 */
bool case_is_writable(const struct agent_case *c, size_t bytes);
