/* Regular expressions that live in an arena. Private to replay/expect/. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

struct regex;

const struct regex *regex_new(struct arena *arena, struct slice pattern, struct error *err);
/* Finds these very words, in any letter case. */
const struct regex *regex_of_words(struct arena *arena, struct slice words, struct error *err);

enum regex_result { REGEX_ABSENT, REGEX_FOUND, REGEX_TOO_COSTLY };

/* `found` may be NULL. It gets the first group if that took part, and else the whole match. */
enum regex_result regex_find(const struct regex *regex, struct slice text, struct slice *found);
