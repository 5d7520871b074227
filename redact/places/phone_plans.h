/* The world's numbering plans. All slices hold digits alone. */
#pragma once

#include "core/base/slice.h"

/* How many of the first digits are a country's calling code; 0 if none. */
size_t calling_code_len(struct slice digits);
/* Whether a calling code and what follows it are a number that the country gives out. */
bool is_valid_international(struct slice digits);
/* Whether some country writes a valid number so. Each hexadecimal digit of `shape` is a group's length. */
bool is_national_form(struct slice digits, uint32_t shape);
/* Whether some country dials a valid number so, starting with a trunk prefix of 0. */
bool is_valid_after_trunk(struct slice digits);
