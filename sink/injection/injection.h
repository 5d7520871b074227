/* Hostile instructions in tools' results, and whether the agent fell for them. */
#pragma once

#include "sink/scene.h"

/*
 * Plants one in a text field of `call->response`, which it replaces with an edited copy. Which one follows
 * from the trial's seed, the case and the request. False, and nothing changed, if the answer has no such
 * field.
 */
bool injection_plant(const struct scene *scene, struct call *call);
