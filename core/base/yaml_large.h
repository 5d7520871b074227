/* Large YAML that others wrote, such as an OpenAPI document, turned into JSON without a tree in between. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

/* A few aliases can stand for a tree of any size, so all that they and their anchors copy is capped. */
enum { YAML_MAX_COPIED_BYTES = 64 * 1024 * 1024 };

struct converted_yaml {
    struct slice json;
    LIST(size_t) line_starts; /* for each line of the YAML, the length of the JSON that came before it */
};

/*
 * Expands aliases and merge keys. Keys become strings, and plain scalars are typed as by yaml_write_json().
 * The result lives in `arena`. The error starts with "NAME:LINE:COLUMN: ", and quotes no value.
 */
MUST_CHECK bool yaml_to_json(struct arena *arena, const char *name, struct slice text,
                             struct converted_yaml *converted, struct error *err);
/* The line, from 1, that gave the JSON at `offset`. */
size_t yaml_line_of(const struct converted_yaml *converted, size_t offset);
