/* Prints a talk as it goes on: turns, calls, replies and violations, each once. */
#pragma once

#include "replay/scenario/scenario.h"

/* Starts zeroed but for its first two members. */
struct chat_view {
    const struct talk *talk;
    bool is_typed;                   /* at a terminal, which shows what is typed by itself */
    size_t turns, calls, violations; /* shown so far; the calls are those of the last such turn */
    bool has_reply, has_prompt, has_words;
};

void chat_view_update(struct chat_view *view, const struct agent_case *candidate);
/* Invites the next line, unless that has been done. */
void chat_view_prompt(struct chat_view *view);
/* Moves off the prompt's line. */
void chat_view_break(struct chat_view *view);
