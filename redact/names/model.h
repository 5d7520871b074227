/* The learned model of names, and its table of words. docs/names.md says how they are made. */
#pragma once

#include "redact/words.h"

enum { REACH = 3, WINDOW = 2 * REACH + 1, WORD_VALUES = 12, LONGEST_KEY = 24 };

enum word_flag {
    LISTED_GIVEN = 1 << 0,
    LISTED_FAMILY = 1 << 1,
    LISTED_ORDINARY = 1 << 2,   /* far more often a word than a name */
    LISTED_SKIP_LOWER = 1 << 3, /* not worth asking about, unless it has a capital */
    LISTED_SKIP = 1 << 4,
    LISTED_THING = 1 << 5, /* a well-known town or brand */
    LISTED_NAME = LISTED_GIVEN | LISTED_FAMILY,
};

struct entry {
    uint16_t check; /* the half of the word's hash that did not choose its bucket */
    uint16_t flags;
    int8_t values[WORD_VALUES];
};

/* A key is hashed by FNV-1a, a folded letter at a time. */
#define KEY_START UINT32_C(2166136261)

static inline uint32_t key_add(uint32_t key, uint32_t letter)
{
    return (key ^ letter) * UINT32_C(16777619);
}

/* NULL if the word is unknown. About one unknown word in 25,000 is taken for another. */
const struct entry *entry_of(uint32_t key);

struct listing {
    const struct entry *entry;
    unsigned flags; /* the entry's, or 0: they are mostly all that is wanted of it */
};

/* The same, and quicker for a word that was asked about lately. */
struct listing listing_of(uint32_t key);
unsigned flags_of(struct slice word);

enum token_type {
    TOKEN_EDGE,   /* beyond either end of the text */
    TOKEN_WORD,   /* in Latin letters */
    TOKEN_SCRIPT, /* a word in other letters, or a whole run of unspaced ones */
    TOKEN_OTHER,  /* a mark, a number, or a code such as a URL or an identifier */
};

struct token {
    struct span span;
    const struct entry *entry; /* NULL only for an unknown TOKEN_WORD */
    enum token_type type;
    bool capital;
    int8_t inner;   /* 1 in "ANA", -1 in "PayPal" */
    int8_t joined;  /* to the word before: 1 by a hyphen, -1 by an apostrophe */
    unsigned flags; /* of a TOKEN_WORD's entry */
};

/* A token and its neighbours. Nothing further off bears on it, other than the style of the text. */
struct window {
    struct slice text;
    bool cased; /* some word of the text has a capital, so the lack of one means something */
    bool loose; /* written as on social media: with handles, or spaces before its commas and stops */
    size_t centre;
    struct token ring[WINDOW + 1];
};

/* Stands just before the first token. */
void window_open(struct window *w, struct slice text);
bool window_advance(struct window *w);

/* `offset` is from -REACH to REACH. */
static inline const struct token *window_at(const struct window *w, int offset)
{
    return &w->ring[(w->centre + (size_t)offset) % COUNT_OF(w->ring)];
}

/* Most words are settled by this. */
static inline bool could_be_a_name(const struct token *t)
{
    return t->type == TOKEN_WORD && !(t->flags & (t->capital ? LISTED_SKIP : LISTED_SKIP_LOWER));
}

/* The log odds, in hundredths, that the word at the centre is part of a person's name. */
int model_score(const struct window *w);
/* The same, as a processor without AVX2 works it out. */
int model_score_portably(const struct window *w);
