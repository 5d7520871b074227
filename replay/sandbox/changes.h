/* Finds what the agent did to the project, by comparing the layers that took its writes with the host. */
#pragma once

#include "replay/sandbox/sandbox.h"

/* Each numbered folder of `layers` that has a link named LAYER_ORIGIN holds the writes to where that leads.
 */
void changes_list(int layers, sandbox_change_fn *on_change, void *user);
