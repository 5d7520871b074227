/* Steps through the words around a place in a text, with what each is and what parts it from the last. */
#pragma once

#include "redact/places/vocabulary.h"
#include "redact/scan.h"

/* From the closest tie to none. */
enum gap {
    GAP_JOINED, /* a hyphen, a slash or an apostrophe */
    GAP_SPACE,  /* with or without an abbreviation's full stop, or "#" */
    GAP_COMMA,
    GAP_LINE,
    GAP_MARK, /* other punctuation */
    GAP_STOP, /* the end of a sentence */
    GAP_END,  /* there is no word, or it is far off */
};

struct token {
    struct span span;
    struct slice text;
    unsigned terms;
    enum gap gap; /* between it and the token that it was reached from */
    bool upper;   /* starts with a capital */
    bool numeric; /* starts with a digit */
};

struct token token_of(struct slice text, struct span word);
struct token token_after(struct slice text, struct span word);
struct token token_before(struct slice text, struct span word);

/* Where the listed surrogate of this kind that starts at `at` ends, or 0. */
size_t surrogate_end(const struct scan *s, size_t at, enum kind kind);
/* Whether the surrogate of a street or a postcode starts within `span`. */
bool touches_surrogate(const struct scan *s, struct span span);

/* Whether a number is a part of something longer: a UUID, a decimal, a time, an amount, "ORD-2024-0001". */
bool number_continues_before(struct slice text, size_t start);
bool number_continues_after(struct slice text, size_t end);
