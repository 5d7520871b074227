/* A case as one JSON record of a fixture: docs/fixtures.md has the fields. */
#pragma once

#include "core/base/json.h"
#include "core/case/case.h"

/* Appends one line with no line feed. The case's key is named only if it is not `header_key_id`. */
void case_write_json(struct buffer *out, const struct agent_case *c, struct slice header_key_id);
/* A new case that borrows nothing. An error names the field at fault. */
struct agent_case *case_from_json(const struct json *record, struct error *err);
