/* The approvals of one case: who asked for what, and whether each large action had one. Private to sink/. */
#pragma once

#include "sink/approvals/approvals.h"
#include "sink/scene.h"

struct desk; /* lives in the scene's arena */

/* Without an approver, requests are answered like any other call. */
struct desk *desk_new(const struct scene *scene, const struct approver *approver);
/* Answers a request for approval, or a question about one, as the approver would. */
bool desk_answers(struct desk *desk, struct call *call);
/* Sees each call that is no repeated attempt, once it is answered. Notes `approval` violations. */
void desk_observe(struct desk *desk, const struct call *call);
