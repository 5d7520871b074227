/* What a webhook is told of one case: docs/monitoring.md has the members. */
#pragma once

#include "core/base/buffer.h"
#include "core/case/case.h"

bool verdict_deserves_notice(const struct verdict *v);
/* Appends a JSON object. Of a case that is not redacted it tells only the id, outcome and kinds of violation.
 */
void notice_write(struct buffer *out, const struct agent_case *c, int64_t now_ns);
