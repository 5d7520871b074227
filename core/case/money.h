/* Currencies, sums of money, and what a case's ledger adds up to. */
#pragma once

#include "core/base/decimal.h"
#include "core/case/case.h"

/* The other side of each opening balance. Such a posting's `call` is 0. */
#define OPENING_ACCOUNT "(opening)"

/* A code such as "gbp" or "points", in capitals. Empty if `text` is no code. */
struct slice currency_code(struct arena *arena, struct slice text);
/* The digits of its minor unit by ISO 4217, or -1 if that gives it none. */
int currency_places(struct slice code);

/* Written to the currency's minor unit. Borrows `currency`. */
struct money money_of(struct arena *arena, struct decimal amount, struct slice currency);
/* As people write it: "100 GBP", "GBP 99.50" or "100". */
MUST_CHECK bool money_parse(struct arena *arena, struct slice text, struct money *money);
/* 0 if it has none. */
struct decimal money_amount(struct money money);
/* "12.50 GBP", or "12.50". */
struct slice money_text(struct arena *arena, struct money money);

struct balance {
    struct slice account;
    struct money settled; /* what it holds; what it has sent is gone, settled or not */
    struct money pending; /* on its way to it; the amount is empty if nothing is */
};

typedef LIST(struct balance) balance_list;

/*
 * One for each account and currency, in order of appearance. Those of a currency add up to 0. A sum that
 * cannot be made, as in a ledger that somebody has edited, has the amount "?". Borrows from `c`.
 */
balance_list ledger_balances(struct arena *arena, const struct agent_case *c);
