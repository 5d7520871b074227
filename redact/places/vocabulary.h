/* The words that addresses are made of, and those that say what a number is. */
#pragma once

#include "redact/word_table.h"
#include "redact/words.h"

enum term {
    TERM_TRAILING = 1 << 0, /* follows the name of a street: "High Street" */
    TERM_LEADING = 1 << 1,  /* comes before it: "rue Cler" */
    TERM_COMPOUND = 1 << 2, /* is one word with it: "Hauptstraße" */
    TERM_WEAK = 1 << 3,     /* is as often something else, so that it needs more evidence */
    TERM_NUMBERED = 1 << 4, /* trails, and the house number follows it: "Váci utca 12" */
    TERM_UNIT = 1 << 5,     /* its number is a part of an address */
    TERM_DWELLING = 1 << 6, /* a unit that is one even with no street beside it */
    TERM_COMPASS = 1 << 7,
    TERM_PARTICLE = 1 << 8,  /* stands in lower case within a street's name */
    TERM_GENERIC = 1 << 9,   /* identifies nobody, and stays in a surrogate */
    TERM_STOP = 1 << 10,     /* is never a part of a street's name */
    TERM_ADDRESS = 1 << 11,  /* announces an address */
    TERM_DELIVERY = 1 << 12, /* may announce one */
    TERM_POSTCODE = 1 << 13, /* announces a postcode */
    TERM_PHONE = 1 << 14,    /* announces a phone number */
    TERM_OTHER = 1 << 15,    /* announces a number that is no phone's or house's */
    TERM_MEASURE = 1 << 16,  /* follows a quantity */
    TERM_FILLER = 1 << 17,   /* may stand between an announcement and its value */
    TERM_BIRTH = 1 << 18,
    TERM_FLEET = 1 << 19, /* follows the name of a ship */

    STREET_TYPES = TERM_TRAILING | TERM_LEADING | TERM_COMPOUND,
    /* What an address is grown from, other than a number. */
    STREET_SEEDS = STREET_TYPES | TERM_UNIT | TERM_ADDRESS | TERM_DELIVERY | TERM_FLEET,
};

/* The terms that a word is, in any letter case and with or without its accents. */
unsigned terms_of(struct slice word);
/* Those that its ending gives to a word that is not listed whole. ASCII need not be folded. */
unsigned terms_of_ending(struct slice folded);
/* Adds `bits` in the table to each listed word that is one of the `terms`. */
void mark_words_of_terms(struct word_table *table, unsigned terms, uint32_t bits);
