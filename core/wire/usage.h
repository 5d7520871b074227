/* The tokens that a model call took. */
#pragma once

#include "core/wire/message.h"

struct usage {
    uint64_t input, output;
    bool is_estimate;
};

/* As the provider reports it, or else at four bytes a token. An error takes none. `response` may be NULL. */
struct usage usage_of(const struct message *request, const struct message *response);
/* Prices are those of a million tokens. */
double usage_cost(struct usage usage, double input_price, double output_price);
