/* The sink itself, and the order in which its sources of answers are asked. Private to sink/. */
#pragma once

#include "sink/approvals/desk.h"
#include "sink/budgets/meter.h"
#include "sink/faults/faults.h"
#include "sink/faults/mischief.h"
#include "sink/idempotency.h"
#include "sink/ignore/ignore.h"
#include "sink/recording.h"
#include "sink/script/script.h"
#include "sink/sink.h"
#include "sink/state/answers.h"
#include "sink/tools/answers.h"

struct sink {
    struct sink_options options;
    struct arena *arena;
    struct scene scene;
    struct recording recording;
    struct used_keys keys;
    struct canned_progress canned, scripted;
    size_t replies_scripted;
    struct books *books;
    struct desk *desk;
    struct meter *meter;
    struct state *state;
    struct mischief *mischief;
    bool answer_stands;
    size_t created;                      /* records that stand-ins have made up */
    size_t turns_checked, calls_checked; /* where the search for a live model's reply has got to */
};

struct entry *sink_find_recorded(struct sink *sink, const struct call *call);
/* An MCP tool is of the kind that it was recorded as, whatever has been learned of it since. */
enum call_kind sink_kind_of(const struct sink *sink, const struct message *request);
bool sink_refuses(struct sink *sink, struct call *call, bool is_forbidden);
/* Returns false for a repeated attempt, which has no effect of its own. */
bool sink_choose_answer(struct sink *sink, struct call *call, struct entry *entry, bool is_forbidden);
