/* Finds personal values in one piece of plain, decoded text. */
#pragma once

#include "redact/fields.h"
#include "redact/knowledge.h"

struct finding {
    struct span span;
    struct value *value;
    const char *rule; /* that found it, for --explain */
};

typedef LIST(struct finding) finding_list;

struct scan {
    struct knowledge *k;
    struct slice text;
    enum role role;
    finding_list *findings;        /* in no order; they may overlap */
    const char *rule;              /* now at work */
    size_t phones_end, street_end; /* of the last of each, so that no stretch is read twice */
    bool asks_every_detector; /* about every word: the plain way, against which the quick one is tested */
};

/* The first pass: learns what the field, the form of the text or a listed tag gives away. */
void scan_for_new_values(struct scan *s);
/* The second: adds every mention of what the whole case has taught. */
void scan_for_mentions(struct scan *s);

/* The rest is shared by the parts of the scanner. */

void scan_add(struct scan *s, struct span span, struct value *value);
void scan_learn(struct scan *s, enum kind kind, struct span span);
/* Whether the latest finding has taken in the byte at `at`. */
bool scan_covers(const struct scan *s, size_t at);
/* Learns each word of a person's name, apart from titles, particles and initials. */
void scan_learn_name(struct scan *s, struct span span);

/* Reads `span` as a value of the role. True if that leaves nothing in it for the detectors. */
bool read_as(struct scan *s, enum role role, struct span span);

/* A detector looks at one word, and around it for no more than a fixed number of words.
 * It is asked only where the word shows one of its signs, which scan.c lists. */
void detect_email(struct scan *s, struct span word);
void detect_handle(struct scan *s, struct span word);
void detect_labelled(struct scan *s, struct span word);
void detect_phone(struct scan *s, struct span word);
void detect_street(struct scan *s, struct span word);
void detect_postcode(struct scan *s, struct span word);
void detect_birth_date(struct scan *s, struct span word);
/* The cues of a birth date that are no single word, separated by "|". */
extern const char birth_phrases[];

void recall_names(struct scan *s, struct span word);
void mention_names(struct scan *s);
