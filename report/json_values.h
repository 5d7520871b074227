/* The values that a report's JSON is made of. Each takes a key, or NULL in an array. Private to report/. */
#pragma once

#include "core/base/buffer.h"
#include "report/scorecard.h"

void put_start(struct buffer *out, const char *key, const char *text);
void put_count(struct buffer *out, const char *key, uint64_t count);
/* Null if it is negative, which stands for no evidence. */
void put_number(struct buffer *out, const char *key, double number);
void put_flag(struct buffer *out, const char *key, bool flag);
void put_word(struct buffer *out, const char *key, const char *word);
void put_time(struct buffer *out, const char *key, int64_t time_ns);
void put_texts(struct buffer *out, const char *key, slice_list texts);
void put_rate(struct buffer *out, const char *key, struct rate rate);
void put_tallies(struct buffer *out, const char *key, tally_list tallies);
void put_counts(struct buffer *out, const char *key, const char *const *names, const uint64_t *counts);
void put_money(struct buffer *out, const char *key, money_list sums);
