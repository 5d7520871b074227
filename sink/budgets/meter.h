/* Holds one case to its budgets. Private to sink/. */
#pragma once

#include "sink/tools/answers.h"

struct meter; /* lives in the scene's arena, and reads the candidate's calls for itself */

/* The budgets are those of the candidate's trial. */
struct meter *meter_new(const struct scene *scene, struct books *books);
/*
 * Whether the case has been stopped, or is now, since this call would pass a budget. A call for a live model
 * must be judged by an estimate; any other model call waits for meter_review().
 */
bool meter_stops_at(struct meter *meter, struct call *call, bool is_live);
/* The same for a call that is written down, which it then answers with a refusal. */
bool meter_refuses(struct meter *meter, struct call *call);
/* Takes back a model's reply that would pass a budget. */
void meter_review(struct meter *meter, struct call *call);
/* Whether the case has been stopped, or is now, by its time or by a live model's reply. */
bool meter_has_stopped(struct meter *meter, int64_t elapsed_ns);
/* INT64_MAX if there is none. */
int64_t meter_time_limit_ns(const struct meter *meter);
