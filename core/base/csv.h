/* Tables as spreadsheets save them: RFC 4180, with commas, semicolons, tabs or bars, and any line ending. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

enum { CSV_MAX_COLUMNS = 1024 };

struct csv {
    struct slice rest;
    char delimiter;
    size_t line;     /* that `rest` starts on, from 1 */
    size_t row_line; /* that the last row, or the one at fault, started on */
};

/* The delimiter is the one that a first line "sep=;" names, or else the one that the header has most of. */
struct csv csv_open(struct slice text);
/*
 * Replaces `cells` with the next row that is not blank; there are none at the end. They borrow from the text
 * or `arena`. Space around a cell is dropped, unless it is inside quotes.
 */
MUST_CHECK bool csv_next_row(struct csv *csv, struct arena *arena, slice_list *cells, struct error *err);
