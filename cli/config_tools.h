/* The sections `tools:` and `accounts:`, and what their readers share. */
#pragma once

#include "cli/config_section.h"
#include "sink/tools/tools.h"

extern const struct config_section tools_section, accounts_section;

/* `member` is a tool's `answer`. */
MUST_CHECK bool read_canned_answers(struct config *config, const struct yaml *member, struct tool *tool,
                                    struct error *err);

/* Says what a map's member should have been, and returns false. */
bool config_must_be(const struct config *config, const struct yaml *member, const char *wanted,
                    struct error *err);
/* Puts each member of `map` at its key's index. `keys` ends in NULL, and any other key is refused. */
MUST_CHECK bool config_sort_members(const struct config *config, const struct yaml *map,
                                    const char *const *keys, const struct yaml **members, struct error *err);

/* Empty for anything but a scalar. */
static inline struct slice yaml_text(const struct yaml *value)
{
    return value && value->type == YAML_TEXT ? value->text : S("");
}
