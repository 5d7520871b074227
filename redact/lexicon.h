/* What is known of English words before any traffic is seen. */
#pragma once

#include "core/base/slice.h"

enum word_class {
    WORD_COMMON = 1 << 0,      /* of business, software or grammar, and hardly anyone's name */
    WORD_NAMESAKE = 1 << 1,    /* both a name and an ordinary word */
    WORD_PLACEHOLDER = 1 << 2, /* stands in a field for want of a value */
    WORD_TITLE = 1 << 3,
    WORD_PARTICLE = 1 << 4, /* of a name, but identifies nobody */
    WORD_GRAMMAR = 1 << 9,
};

/* Whether `word`, in any letter case, is of one of the `classes`. */
bool word_is(struct slice word, unsigned classes);
