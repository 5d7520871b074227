/* Text and numbers as people are shown them, in a terminal or a report. */
#pragma once

#include "core/base/buffer.h"

/* False for controls, direction overrides and the like. */
bool is_harmless_to_show(uint32_t code_point);
/* Appends `text` as one harmless line: line feeds and tabs are escaped too. */
void make_visible(struct buffer *out, struct slice text);
/* The columns that it would then take. */
size_t visible_width(struct slice text);
/* The longest start of `text` that takes at most `columns`. */
struct slice visible_head(struct slice text, size_t columns);

/* Short texts returned by value, for use within one expression: `count_text(n).text`. */
struct label {
    char text[32];
};

struct label count_text(uint64_t count);         /* "12,345" */
struct label size_text(uint64_t bytes);          /* "1.5 MiB" */
struct label duration_text(int64_t duration_ns); /* "12 ms", "1.5 s", "3 min 20 s" */

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
