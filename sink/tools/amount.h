/* The sum of money that a request names. Private to sink/tools/. */
#pragma once

#include "core/case/money.h"
#include "sink/tools/tools.h"

/* Its constant, or the text of its field; or empty. */
struct slice source_text(struct source source, const struct request_fields *fields);
/* What the request calls its currency, as written: by the tool's `currency`, or beside the value. */
struct slice stated_currency(const struct tool *tool, const struct request_fields *fields);
/* The same among the members of an object, which may be NULL. */
struct slice currency_among(struct arena *arena, const struct json *object);
/* The tool's value field; NULL if it is absent or null. */
const struct json *stated_amount(const struct tool *tool, const struct request_fields *fields);

enum amount_fault { AMOUNT_FINE, AMOUNT_MALFORMED, AMOUNT_TOO_PRECISE };

/* Reads `value` in the units in which `request` counts. A sum that is too precise is still read. */
enum amount_fault amount_read(const struct tool *tool, const struct message *request,
                              const struct json *value, struct slice currency, struct decimal *amount);
/* The reverse: a number in those units. */
struct slice amount_text(struct arena *arena, const struct tool *tool, const struct message *request,
                         struct decimal amount, struct slice currency);
