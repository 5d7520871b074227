/* Fills "{{answer.id}}" and the like from an action. Private to replay/. */
#pragma once

#include "replay/webhooks/webhooks.h"

struct filling {
    struct arena *arena;
    struct request_fields request;
    const struct json *answer; /* may be NULL */
    struct slice event_id;
    int64_t time_ns;
    bool lacked; /* a field that was not optional, for which null or nothing was written */
};

/* Each takes a template that template_check() has passed. */
struct slice template_text(struct filling *f, struct slice text);
/* Valid JSON, whatever the action holds. */
void template_write_json(struct buffer *out, struct filling *f, const struct yaml *node);
/* One field for each member of the map. */
void template_write_form(struct buffer *out, struct filling *f, const struct yaml *map);
