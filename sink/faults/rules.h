/* The text of --faults, as rules: `[SCOPE:]KIND[=RATE][/DETAIL]` or `KIND[/DETAIL]@PIN`. Private to sink/. */
#pragma once

#include "core/base/buffer.h"
#include "sink/faults/faults.h"

enum { RATE_CERTAIN = 1000000, MAX_FAULT_RULES = 5000 };

#define MODEL_SCOPE "model"

struct fault_rule {
    struct slice scope; /* a tool, a host or MODEL_SCOPE; empty for all tool calls */
    enum fault_kind kind;
    uint32_t rate;   /* in millionths */
    int64_t wait_ms; /* the delay, the Retry-After, or how long a timeout holds */
    bool is_recorded, is_permanent;
    bool is_pinned;
    uint32_t pin; /* the hash of one call's name and occurrence */
};

typedef LIST(struct fault_rule) fault_rules;

/* In any letter case, and with underscores or dashes. FAULT_KINDS if there is none such. */
enum fault_kind fault_kind_named(struct slice name);
/* Each adds to `rules`, which borrow the text. A rule replaces an earlier one for the same calls and kind. */
MUST_CHECK bool fault_rules_read(struct arena *arena, struct slice text, fault_rules *rules,
                                 struct error *err);
MUST_CHECK bool fault_rules_read_item(struct arena *arena, struct slice item, fault_rules *rules,
                                      struct error *err);
void fault_rule_write(struct buffer *out, const struct fault_rule *rule);
struct slice fault_rules_text(struct arena *arena, fault_rules rules);
