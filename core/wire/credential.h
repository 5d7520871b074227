/* Names under which credentials travel. Redaction hides their values, and no comparison looks at them. */
#pragma once

#include "core/base/slice.h"

/* For a header, or a field of a query, form or JSON object, however its words are joined or cased. */
bool is_credential_name(struct slice name);
