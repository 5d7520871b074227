/* Finds names that no field or label gives away. */
#pragma once

#include "redact/names/model.h"
#include "redact/scan.h"

/* Runs after the other detectors, and leaves alone what they found. */
void detect_names_in_prose(struct scan *s);
/* Appends a made-up name in lower case, in the script of `original`. False for Latin or a script we lack. */
bool make_name_in_script(struct buffer *out, struct dice *dice, struct slice original);

/* The rest is shared by the parts of this folder. */

enum likelihood {
    NOT_A_NAME,
    NAME_IF_BESIDE_ONE,
    A_NAME,
};

/* For a word at the centre that is in another spaced script than Latin. */
enum likelihood judge_script_word(const struct window *w);
/* Moves `name` to the next one in a run of unspaced letters. Start from an empty span at the run's start. */
bool next_unspaced_name(struct slice text, struct span run, struct span *name);
