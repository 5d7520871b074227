/* Makes the runtimes inside trust the sink's authority. No real server is in reach, so it replaces all
 * others. */
#pragma once

#include "replay/sandbox/mounts.h"

/* Outside: the variables that name the authority, followed by the user's `extra`. Both end in NULL. */
const char *const *trust_variables(struct arena *arena, const char *const *extra);

/* Fills `view->trust` from a PEM certificate. */
MUST_CHECK bool trust_plan(struct view *view, const char *authority, struct error *err);
/* Notes the bundles that Python packages bring along: in a folder of packages, or in a whole installation. */
void trust_find_in_packages(struct view *view, const char *folder);
void trust_find_in_installation(struct view *view, const char *prefix);

/* Writes the trust stores, and covers the packages' bundles. Comes after all other mounts. */
MUST_CHECK bool trust_mount(struct mounts *m);
/* Puts a `node` first on PATH that trusts the authority even if its parent drops the variable. */
void trust_node_children(const struct view *view, struct order *agent);
