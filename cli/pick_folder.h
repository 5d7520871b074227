/* A regression set on disk: what it holds, and how it is added to. */
#pragma once

#include "cli/pick_draft.h"
#include "core/base/map.h"

typedef LIST(struct draft) draft_list;

/* Names a case's sequence of actions, with ids and arguments left aside. */
struct slice sequence_of(struct arena *arena, const struct agent_case *c);
/* Puts the sequence of each case in the folder's fixtures into `sequences`. The folder need not exist. */
void folder_find_sequences(struct arena *arena, const char *folder, const struct world *world,
                           struct map *sequences);
/* Maps the id of each scenario in and below the folder to its path. */
void folder_find_scenarios(struct arena *arena, const char *folder, struct map *paths);

/* `ending` is ".yaml" or ".jsonl". */
const char *draft_path(struct arena *arena, const char *folder, const struct draft *draft,
                       const char *ending);
/* Writes none unless all may be written. `source` is never replaced. */
MUST_CHECK bool folder_save(const char *folder, draft_list drafts, bool force, const char *source,
                            struct error *err);
