/* The kinds of personal value, and how the surrogate of each is made and written. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/counter.h"
#include "core/base/key.h"

enum kind {
    KIND_NAME,    /* one word of a name */
    KIND_MAILBOX, /* one word before an "@" that is not known to be a name */
    KIND_DOMAIN,  /* what follows the "@" */
    KIND_PHONE,   /* the last PHONE_DIGITS of a number, which all its forms share */
    KIND_CARD,
    KIND_STREET,
    KIND_POSTCODE,
    KIND_BIRTH_DATE,
    KIND_IDENTIFIER,
    KIND_CREDENTIAL,
    KIND_COOKIE,
    KIND_CARD_EXPIRY,
    KIND_IBAN,
    KIND_IP_ADDRESS,
    KIND_PRIVATE_KEY,
    KIND_COUNT
};

enum { PHONE_DIGITS = 7 };

/* Values of one family are found the same way, and are one value if their canonical forms are equal. */
enum family {
    FAMILY_WORD,
    FAMILY_WHOLE,
    FAMILY_DATE,
    FAMILY_DOMAIN,
    FAMILY_EXPIRY,
    FAMILY_IP,
    FAMILY_BLOCK,
    FAMILY_COUNT
};

/* Keyed randomness: the same key, value and attempt always give the same draws. */
struct dice {
    const struct key *key;
    uint8_t pool[KEY_BYTES];
    size_t used;
    unsigned attempt; /* how many surrogates were already taken */
    int64_t now_ns;   /* when the case began, or 0 */
};

/* After this many collisions a maker takes its shape to be used up, and widens it. */
enum { PATIENCE = 24 };

/* Less than `sides`, which is at most 256. */
unsigned roll(struct dice *dice, unsigned sides);
void add_one_of(struct buffer *out, struct dice *dice, const char *choices);
void add_lookalike(struct buffer *out, struct dice *dice, struct slice text, bool pronounceable);
/* Appends a digit for each time that patience ran out. */
void widen_if_crowded(struct buffer *out, struct dice *dice);

struct family_def {
    const char *purpose; /* of its keyed hashes */
    /* Appends the form that all spellings share, or nothing if `text` is no such value. */
    void (*canonical)(struct buffer *out, struct slice text);
    /* Appends a canonical surrogate, written the way `original` is. */
    void (*spell)(struct buffer *out, struct slice surrogate, struct slice original);
};

struct kind_def {
    const char *name; /* fixtures store it */
    enum family family;
    /* Appends a surrogate in canonical form. */
    void (*make)(struct buffer *out, struct dice *dice, struct slice original);
    /* Whether the value is distinctive enough to be replaced where nothing else marks it. NULL: never. */
    bool (*spreads)(struct slice canonical);
    struct counter counter;
};

extern const struct family_def families[FAMILY_COUNT];
extern const struct kind_def kinds[KIND_COUNT];

bool passes_luhn(struct slice digits);
