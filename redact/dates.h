/* Calendar dates as people and programs write them. */
#pragma once

#include "redact/words.h"

struct date {
    unsigned year, month, day;
};

/* A date in a text, and where each of its parts stands. */
struct written_date {
    struct date date;
    struct span whole, year, month, day;
};

/* Reads a valid date that starts at `at`. "04/05/1990" is read month first. */
bool date_scan(struct slice text, size_t at, struct written_date *written);
/* Appends the date in `text`, written the same way but with the parts of `date`. */
void date_rewrite(struct buffer *out, struct slice text, const struct written_date *written,
                  struct date date);
/* 1 to 12 for an English month, whole or abbreviated; else 0. */
unsigned month_named(struct slice word);
