/* How every format words rates, money and lists. What comes back lives in `arena`, and is not escaped. */
#pragma once

#include "core/base/display.h"
#include "report/scorecard.h"

/* A bound is rounded away from the estimate, so that it never claims more than the evidence does. */
enum rounding { ROUND_NEAREST, ROUND_DOWN, ROUND_UP };

/* "87.1%", "2.95%", "100%". Only 0 and 1 themselves are "0%" and "100%", unless rounded towards them. */
struct label share_words(double share, enum rounding rounding);
/* "1 case", "1,200 cases" */
struct slice count_words(struct arena *arena, uint64_t count, const char *noun);
/* "96% of 100 cases; at least 91%", by the lower bound; or "at most", by the upper one. */
struct slice good_rate_words(struct arena *arena, struct rate rate);
struct slice bad_rate_words(struct arena *arena, struct rate rate);
/* "1,250.00 GBP and 3.50 EUR"; empty if there is none. */
struct slice money_words(struct arena *arena, money_list sums);
/* "a, b, c and 4 more" */
struct slice list_words(struct arena *arena, slice_list names, size_t most);
/* "budget (3), boundary (1)" */
struct slice tally_words(struct arena *arena, tally_list tallies, size_t most);
/* "2026-03-01 09:00 UTC" */
struct label time_words(int64_t time_ns);
/* The command that shows a case of a run, quoted for a shell. */
struct slice show_command_words(struct arena *arena, struct slice run_name, struct slice case_id);
/* As make_visible(), of at most `max_bytes` of `text`, with "…" for the rest. */
void add_visible_head(struct buffer *out, struct slice text, size_t max_bytes);
