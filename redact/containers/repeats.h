/*
 * The JSON brackets that a case has read, by their text. A model request repeats the messages and the tools
 * of the one before it, and each of those then costs one comparison.
 */
#pragma once

#include "redact/tree.h"

/* All that the reading of a bracket depends on, apart from its text. */
struct bracket_setting {
    struct field field;
    struct slice key;
    unsigned depth;
};

/* The node of a bracket that starts `rest` and was read in this setting before; or NULL, even if there is
 * one. */
struct node *repeat_find(struct tree *t, struct slice rest, const struct bracket_setting *setting);
/* Notes a whole bracket, which gave `parent` its parts from `first_part` on. */
void repeat_note(struct tree *t, struct slice bracket, const struct bracket_setting *setting,
                 const struct node *parent, size_t first_part);
