/* The text of the files that `init` writes. */
#pragma once

#include "cli/survey.h"
#include "core/base/buffer.h"

#define SCHEMA_FILE "understudy.schema.json"

/* `port` is 0 and `command` NULL if they are not known. */
void draft_config(struct buffer *out, const struct survey *survey, uint16_t port, char *const *command);
/* A JSON Schema of understudy.yaml. */
void draft_schema(struct buffer *out);
