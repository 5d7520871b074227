/* The account of a capture: what came in, what was kept, and what could not be read. */
#pragma once

#include "capture/capture.h"
#include "core/base/buffer.h"
#include "core/base/counter.h"
#include "core/store/store.h"

#include <stdio.h>

/* Appends the record that a fixture keeps: docs/fixtures.md has its fields. */
void account_write(struct buffer *out, const char *stage, struct counters counters, unread_list unread);
/* Prints such a record: the totals, each loss with its fix, and the servers that were not read. */
void account_print(FILE *to, struct slice record);
/* Of a stream that was read to its end: says what it no longer holds, or does not yet. */
void account_print_stream_lacks(FILE *to, const struct store_reader *reader);
