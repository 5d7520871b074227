/* The sections `tools:` and `accounts:`, and what their readers share. */
#pragma once

#include "cli/config_section.h"
#include "sink/tools/tools.h"

extern const struct config_section tools_section, accounts_section;
