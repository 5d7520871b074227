/* What the short formats say, in words but with no layout. All of its text may hold recorded text. */
#pragma once

#include "report/formats.h"
#include "report/words.h"

struct fact {
    struct slice label, text;
    bool is_worrying;
};

typedef LIST(struct fact) fact_list;

struct change_summary {
    struct slice title, id, example, command;
    struct slice size; /* "40 cases, 1,600.00 GBP at risk" */
    struct slice note; /* its mark, and what the baseline shows; or empty */
    bool is_worrying;
};

enum { TABLE_COLUMNS = 7 };

struct table_row {
    struct slice cells[TABLE_COLUMNS]; /* a name, five numbers, and money */
};

struct table {
    const char *title;
    LIST(struct table_row) rows; /* the first is the heading */
    size_t columns;
    struct slice left_out; /* "and 4 more", or empty */
};

struct summary {
    struct slice scope; /* "200 plays of 50 cases: 190 same and 10 changed" */
    fact_list measures, baseline, coverage, runs;
    struct slice changes_title; /* "3 changes" */
    LIST(struct change_summary) changes;
    struct slice changes_left_out;
    LIST(struct table) tables;
};

/*
 * It leaves out what is empty, and lists at most `most` changes, and as many rows of a table. Unless it
 * `is_shared`, its commands give the whole path of a run.
 */
struct summary summarise(struct arena *arena, const struct scorecard *card, size_t most, bool is_shared);
/* One part of it. */
fact_list summarise_measures(struct arena *arena, const struct scorecard *card);

static inline void add_fact(struct arena *arena, fact_list *facts, const char *label, struct slice text,
                            bool is_worrying)
{
    if (text.len)
        *list_push(arena, facts) = (struct fact){slice_of(label), text, is_worrying};
}

/* Appends `more` to `*text`, after `joint` unless either is empty. */
void add_clause(struct arena *arena, struct slice *text, const char *joint, struct slice more);
