/* libyaml's events, with its faults put into our words. Private to core/base/. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

#include <yaml.h>

struct yaml_reader {
    struct arena *arena;
    const char *name;
    struct slice text;
    yaml_parser_t parser;
    yaml_event_t event; /* the one being read */
    struct error *err;
};

/* The caller fills in all but the parser and the event. */
void yaml_reader_open(struct yaml_reader *r);
void yaml_reader_close(struct yaml_reader *r);
MUST_CHECK bool yaml_advance(struct yaml_reader *r);
/* Whether the event is no value, and only frames a document or stands for an empty one. */
bool yaml_is_between_documents(const yaml_event_t *event);
/* Returns false. */
bool yaml_refuse(struct yaml_reader *r, yaml_mark_t mark, const char *problem, const char *hint);
