/* What the files of replay/scenario/ share about addressing the agent. */
#pragma once

#include "core/base/json.h"
#include "replay/scenario/scenario.h"

/* `section` is a `talk`, or else a turn that is a whole request. */
MUST_CHECK bool talk_read(const struct settings *s, const struct yaml *section, bool is_turn,
                          struct talk *talk, struct error *err);
/* The JSON of the `talk` that recorded turns show, or empty if none of them shows where its words stand. */
struct slice talk_infer(struct arena *arena, turn_list turns);
/* A turn that is a whole request. It gets the conversation's cookies, and its id only where it asks. */
struct message *talk_whole_request(struct arena *arena, const struct talk *request, turn_list so_far);
