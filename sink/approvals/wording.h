/* What requests for approval, and their answers, say. Private to sink/. */
#pragma once

#include "core/base/decimal.h"
#include "core/base/json.h"
#include "sink/approvals/approvals.h"

/* Anything that is not plainly a yes or a no is unanswered, and a no anywhere in it outweighs a yes. */
enum approval approval_stated(const struct json *answer);
/* The id by which the agent can ask again, or empty. */
struct slice approval_id(struct arena *arena, const struct json *answer);
/* Whether one of the part's fields is there, at any depth, and is not blank. */
bool request_has_part(const struct json *request, const struct approval_part *part);
/* Whether it names this sum or, in a field for sums, a greater one. `as_sent` is in the action's own units.
 */
bool request_covers(const struct json *request, struct decimal major, struct decimal as_sent);
