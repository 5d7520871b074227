/* A case as a conversation that a person can read. */
#pragma once

#include "cli/terminal.h"
#include "core/case/case.h"

struct case_size {
    size_t turns, calls, actions; /* the actions are among the calls */
};

struct case_size case_size(const struct agent_case *c);
/* "2026-03-01 09:30:00" in UTC, or "-" if it is not known. */
struct label time_text(int64_t time_ns);

/* In `full`, every message has its headers and its whole body. */
void print_case(FILE *to, const struct agent_case *c, bool full);
