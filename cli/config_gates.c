/* The `gates:` section. */
#include "cli/config_section.h"
#include "report/report.h"

static bool read_gates_section(struct config *config, const struct yaml *section, struct error *err)
{
    config->call->gates = gate_rules_read(&config->file, section, err);
    return config->call->gates;
}

const struct config_section gates_section = {
    {"gates", "What each stage asks for, in place of the defaults",
     "\"type\": [\"object\", \"null\"], "
     "\"propertyNames\": {\"enum\": [\"offline\", \"shadow\", \"draft\", \"limited\", \"autonomous\"]}, "
     "\"additionalProperties\": {\"type\": [\"object\", \"null\"], \"additionalProperties\": "
     "{\"type\": [\"number\", \"string\", \"boolean\", \"array\"]}}"},
    read_gates_section};
