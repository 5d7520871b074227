/* Phones, street addresses, postcodes and birth dates: what their detectors and surrogates share. */
#pragma once

#include "redact/scan.h"

/* Learns the postcode in ", Austin, TX 78750", if one follows the street that ends with `word` closely. */
void learn_postcode_after(struct scan *s, struct span word, bool lower_case);
/* Whether a line of an address field is more than a town, a region or a country. */
bool names_street_or_unit(struct slice line);
/* Learns the birth date in a field, or its day where the parts have a field each. */
bool learn_birth_date(struct scan *s, struct span span);

void make_phone(struct buffer *out, struct dice *dice, struct slice original);
void make_street(struct buffer *out, struct dice *dice, struct slice original);
void make_postcode(struct buffer *out, struct dice *dice, struct slice original);
void make_date(struct buffer *out, struct dice *dice, struct slice original);
void canonical_date(struct buffer *out, struct slice text);
void spell_date(struct buffer *out, struct slice surrogate, struct slice original);
bool phone_spreads(struct slice canonical);
bool date_spreads(struct slice canonical);
