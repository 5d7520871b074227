/* The `faults:` section. */
#include "cli/config_section.h"
#include "sink/faults/faults.h"

static bool read_faults_section(struct config *config, const struct yaml *section, struct error *err)
{
    return faults_from_yaml(&config->file, section, &config->call->faults, err);
}

const struct config_section faults_section = {
    {"faults",
     "The probability of each kind of fault: for all tool calls, or under a tool, a host or 'model'",
     "\"type\": [\"object\", \"null\"], \"additionalProperties\": {\"type\": [\"number\", \"string\", "
     "\"boolean\", \"array\", \"object\", \"null\"]}"},
    read_faults_section};
