/* What is new in each event of a stream, so that the last pass need not search every envelope again. */
#pragma once

#include "core/base/buffer.h"

/*
 * Think of `stream` as cut at every comma, colon and end of an event, none of which can lie within a value or
 * an escape. Every distinct piece is in what this appends, between such cuts or line feeds.
 */
void add_novelties(struct buffer *out, struct slice stream);
