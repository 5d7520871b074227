/*
 * Standard error as JSON lines. The stream itself is replaced, so whatever prints there needs no change: each
 * line becomes a message, and since the stream is no terminal it gets neither colour nor progress.
 */
#pragma once

#include "core/base/counter.h"
#include "core/base/slice.h"

#include <stdio.h>

enum log_level { LOG_INFO, LOG_WARNING, LOG_ERROR };

/* Before any thread starts. It lasts until the process ends. */
void log_start_json(void);
/* Whether what is printed to this stream becomes JSON. */
bool log_takes(const FILE *stream);

/* The rest are for such a stream, and concern the line that this thread is writing. */
void log_raise_level(enum log_level level);
void log_add_text(const char *key, struct slice text);
/* `json` is a whole value. */
void log_add_json(const char *key, struct slice json);
/* Ends the line with this text, which may hold line feeds. */
void log_say(enum log_level level, struct slice message);
/* A whole line: the value and its meaning, with the name, value and fix as fields. */
void log_counter(const struct counter *counter);
