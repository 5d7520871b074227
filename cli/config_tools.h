/* The sections `tools:` and `accounts:`, and what their readers share. */
#pragma once

#include "cli/config_section.h"
#include "sink/tools/tools.h"

extern const struct config_section tools_section, accounts_section;

/* `member` is a tool's `answer`. */
MUST_CHECK bool read_canned_answers(struct config *config, const struct yaml *member, struct tool *tool,
                                    struct error *err);
