/* What budgets need from the configuration. */
#pragma once

#include "cli/command.h"

/* Those under `hosts:`, and that of --model-price, which may be NULL. */
struct prices *budgets_prices(const struct invocation *call, const char *model_price);
/* Refuses a budget on cost where nothing has a price, and warns of one on value where no tool has any. */
MUST_CHECK bool budgets_suit(const struct world *world, struct slice text, struct error *err);
