/* A verdict in words. A difference reads at a glance: `POST /refunds  amount: 40 → 400`. */
#pragma once

#include "cli/terminal.h"
#include "core/case/case.h"

enum style verdict_style(const struct verdict *v);
/* Appends what matters most, such as the first difference and how many follow; nothing for a plain pass. */
void verdict_gist(struct buffer *out, const struct verdict *v);

/* Outcome, id and gist on one line, and under it any command that replays the case. It has a verdict. */
void print_verdict_line(FILE *to, const struct agent_case *c);
/* All that the verdict holds, as indented lines. */
void print_verdict_details(FILE *to, const struct verdict *v, size_t indent);
/* The agent's last output alone, if there is any: what belongs under the line of a crash. */
void print_agent_output(FILE *to, const struct verdict *v, size_t indent);
