/* The people that `ls --about` and `copy --without` look for. Their values are never printed. */
#pragma once

#include "cli/key.h"
#include "redact/redact.h"

/* A value of "-" stands for the lines of standard input, which must then not be among `paths`. */
struct finder *person_finder(word_list values, word_list paths, const struct key *key, struct error *err);
/* Always false: says that so many cases were made under another key. */
bool person_fail_unchecked(uint64_t count, struct error *err);
