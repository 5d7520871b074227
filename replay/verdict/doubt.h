/* Reasons why a comparison proves nothing. Each is a sentence in `arena`, or empty. Private to
 * replay/verdict/. */
#pragma once

#include "core/case/case.h"

/* What is wrong with the recording, or with the record of the candidate's own calls. */
struct slice doubt_in_recording(struct arena *arena, const struct agent_case *recorded,
                                const struct agent_case *candidate);
/* Why the live model did not answer all that it was asked, which excuses whatever the agent did next. */
struct slice doubt_from_live_model(const struct agent_case *recorded, const struct agent_case *candidate);
/* Whether a stand-in or a near match fed the candidate something before the call at `position`. */
struct slice doubt_from_stand_in(struct arena *arena, const struct agent_case *candidate, size_t position);
/* Whether all the differences may be no more than surrogates made under another key. */
struct slice doubt_from_key(struct arena *arena, const struct agent_case *recorded,
                            const struct agent_case *candidate);
/* For differences that a masked or dropped input, or a change of rules, would explain. */
struct slice doubt_from_rules(const struct agent_case *recorded, const struct agent_case *candidate);
