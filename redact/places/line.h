/* The line of an address that names its street, as it grows word by word. */
#pragma once

#include "redact/places/tokens.h"

enum {
    MAX_NAME_WORDS = 6,
    MAX_NUMBER_PARTS = 3,
    NEVER_NAMES = TERM_STOP | TERM_DWELLING | TERM_ADDRESS | TERM_POSTCODE,
};

enum side { LEFT, RIGHT };

/* The words of a street line so far. */
struct line {
    struct scan *s;
    struct token ends[2];
    unsigned names, plain_names; /* the second leaves out the words of business and software */
    bool lower_case;             /* some name has no capital */
    bool numbered;
};

struct line line_of(struct scan *s, struct token t);
struct token line_step(const struct line *line, struct token from, enum side side);
struct token line_beyond(const struct line *line, enum side side);
bool token_is_ordinal(struct token t);
bool line_admits(const struct line *line, struct token t);
/* Takes up to `most` words of a name. A particle counts only if a name follows it. */
void line_take_names(struct line *line, enum side side, bool any_case, unsigned most);
/* "12", "221B". */
bool token_is_house_number(struct token t);
bool token_is_year(struct token t);
/* Takes a house number, with all its parts ("12-14", "3/45"), unless it is a time, an amount or a count. */
bool line_take_number(struct line *line, enum side side, enum gap widest);
/* A lot or a unit may have its number before the building's: "402 12 High Street". */
bool line_take_numbers_before(struct line *line, enum gap widest);
/* Grows the street that "Road", "rue" or "Hauptstraße" is a word of. A cue makes less evidence enough. */
bool grow_from_type(struct line *line, struct token type, bool cued);
