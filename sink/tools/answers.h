/* What `tools:` does to a call, and the books of one case. Private to sink/. */
#pragma once

#include "core/base/decimal.h"
#include "sink/scene.h"

struct books; /* lives in the scene's arena */

/* Gives the call its tool's name, risk and value, and the kind that the risk implies. */
void tool_label(const struct scene *scene, struct call *call);
/* Notes a violation if the tool is forbidden, and says whether it is. */
bool tool_is_forbidden(const struct scene *scene, const struct call *call);

/* How far one case has got through the canned answers. Starts zeroed. */
struct canned_progress {
    struct canned_count *of_tool;
};

/* Gives the tool's canned answer, if it has one that fits. */
bool tool_answers(const struct scene *scene, struct canned_progress *progress, const struct books *books,
                  struct call *call);

/* The same from a scenario's `answers`, which may be NULL. A pattern comes before a tool's name. */
bool scenario_answers(const struct scene *scene, const struct tools *answers,
                      struct canned_progress *progress, const struct books *books, struct call *call);

/* `answer` as clients of JSON-RPC, MCP and GraphQL take it. For any other request it stays as it is. */
struct message *in_envelope(const struct scene *scene, const struct message *request, struct message *answer);

struct books *books_new(const struct scene *scene);
void books_begin_turn(struct books *books);
/* Whether the call moves money. If so, its value is completed as far as can be before it is answered. */
bool books_appraise(const struct books *books, struct call *call);
/* Whether any tool moves money. If none does, the books take no note of calls. */
bool books_are_kept(const struct books *books);
/* Refuses a payment that the accounts cannot bear. */
bool books_refuse(struct books *books, struct call *call);
/* What the record of a payment must show beyond its request, such as a refund's currency. May be NULL. */
const struct json *books_implied_fields(const struct books *books, struct arena *arena,
                                        const struct call *call);
/*
 * Sees every call once it is answered, and writes those that moved money in the candidate's ledger. It
 * completes the call's value, where only the payment that a refund names can tell.
 */
void books_observe(struct books *books, struct call *call);
/* What a configured account can spend now, or what is on its way to it. Empty for any other. */
struct slice books_balance(const struct books *books, struct arena *arena, struct slice account,
                           bool pending);
