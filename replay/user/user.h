/* A simulated user: a script that answers the agent. It does no I/O. See docs/users.md. */
#pragma once

#include "core/base/settings.h"
#include "core/case/case.h"
#include "sink/sink.h"

enum { USER_MAX_TURNS = 200 };

/* `section` is a scenario's `user`. The result is in `s->arena`, and borrows from `section`. */
const struct user_script *user_script_read(const struct settings *s, const struct yaml *section,
                                           struct error *err);

/* What the agent said and did in the turn before. */
struct heard {
    struct slice words;
    const struct call *calls;
    size_t call_count;
    const struct world *world; /* may be NULL */
};

struct user_line {
    struct slice words;
    slice_list facts;    /* the values that it gives away */
    struct slice source; /* the parts of the script that it comes from, by number: "3+5" */
    struct slice persona;
};

struct user; /* one conversation */

/* Lives in `arena`, as do its lines. Borrows `script`. */
struct user *user_new(struct arena *arena, const struct user_script *script, uint64_t seed);
/* The first line is the opening, whatever was heard. False once the user has left. */
bool user_answer(struct user *u, const struct heard *heard, struct user_line *line);
/* Adds, as expectations, whether the script got to its end and through its states. */
void user_report(const struct user *u, bool lists_met, struct agent_case *candidate);
