/* Test tenants, as `replay` and `watch` begin and end. */
#pragma once

#include "cli/command.h"
#include "replay/tenant/tenant.h"

/* Fails unless each tenant may be used, given all that production called in the invocation's fixtures. */
MUST_CHECK bool tenants_prepare(const struct invocation *call, struct tenant_use use, struct error *err);
/* Says why a tenant left calls unanswered. */
void tenants_print_problems(const struct world *world);
