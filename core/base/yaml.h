/* One YAML document as a small tree. Scalars stay text: whoever knows the schema gives them types. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/error.h"

enum { YAML_MAX_BYTES = 1024 * 1024, YAML_MAX_DEPTH = 32 };

enum yaml_type { YAML_NULL, YAML_TEXT, YAML_LIST, YAML_MAP };

struct yaml {
    enum yaml_type type;
    bool is_plain;          /* a scalar without quotes */
    size_t line, column;    /* from 1 */
    struct slice text;      /* of a scalar, or how a null was written; it ends in its only NUL */
    const struct yaml *key; /* of a map's member: a scalar */
    const struct yaml *first, *next;
};

/* Walks members or elements, in order. */
#define EACH_YAML(child, parent) for (const struct yaml *child = (parent)->first; child; child = child->next)

/*
 * Takes UTF-8, or UTF-16 with a byte order mark. An empty text is a null. Refuses aliases, tags, repeated
 * keys and a second document. The error starts with "NAME:LINE:COLUMN: ", and quotes no value.
 */
const struct yaml *yaml_parse(struct arena *arena, const char *name, struct slice text, struct error *err);

/* Plain scalars are typed by YAML 1.2's core schema: `no` and `007` stay text. */
void yaml_write_json(struct buffer *out, const struct yaml *value);
void yaml_write_plain_as_json(struct buffer *out, struct slice text);
