/* Reads that a live model words otherwise than production's did. Private to sink/. */
#pragma once

#include "core/case/compare.h"

/*
 * How far a read is from a recorded one of the same tool with the same arguments, or SIZE_MAX if it is not
 * that. A query's letter case and white space may differ, and one side may leave out optional parameters.
 */
size_t read_distance(const struct comparison *sides, const struct message *recorded,
                     const struct message *made);
