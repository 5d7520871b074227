/*
 * Writing for people. Recorded text is hostile: whatever could steer a terminal or disguise its neighbours
 * (controls, direction overrides, bytes that are not UTF-8) is printed as a visible escape.
 */
#pragma once

#include "core/base/counter.h"
#include "core/base/display.h"

#include <stdio.h>

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARNING, STYLE_BAD, STYLE_ACCENT };

/* Whether it is a terminal that understands escape sequences. */
bool terminal_is_capable(FILE *stream);
/* In columns; 0 if it is no terminal. */
size_t terminal_width(FILE *stream);

/* These make their text visible, and colour it if `to` is a capable terminal and NO_COLOR is not set. */
void print_text(FILE *to, enum style style, struct slice text);
/* So a line's end is printed apart. "%.*s" stops at a NUL: give recorded text to print_text(). */
PRINTF_LIKE(3) void print_styled(FILE *to, enum style style, const char *format, ...);
/* Ends in "…" if it needs more than `columns`. Returns the columns taken. */
size_t print_clipped(FILE *to, enum style style, struct slice text, size_t columns);
/* Keeps the lines of `text`, and ends the last. All but the first are indented. */
void print_lines(FILE *to, enum style style, struct slice text, size_t indent);

/* Prints valid JSON and a line feed, with the same characters escaped as JSON escapes them. */
void print_json_line(FILE *to, struct slice json);

/* A line for each counter that is not zero, and under a loss its fix. Returns whether there was a loss. */
bool print_counters(FILE *to, struct counters counters);
/* The same for the losses alone. */
bool print_losses(FILE *to, struct counters counters);
