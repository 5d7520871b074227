/* What `tools:` does to a call, and the books of one case. Private to sink/. */
#pragma once

#include "sink/scene.h"

/* Gives the call its tool's name, risk and value, and the kind that the risk implies. */
void tool_label(const struct scene *scene, struct call *call);
/* Notes a violation if the tool is forbidden, and says whether it is. */
bool tool_is_forbidden(const struct scene *scene, const struct call *call);
/* Gives the tool's canned answer, if it has one. */
bool tool_answers(const struct scene *scene, struct call *call);

struct books; /* lives in the scene's arena */

struct books *books_new(const struct scene *scene);
/* Refuses a payment that the accounts cannot bear. */
bool books_refuse(struct books *books, struct call *call);
/* Sees every call once it is answered, and writes those that moved money in the candidate's ledger. */
void books_observe(struct books *books, const struct call *call);
