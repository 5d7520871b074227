/* The `budgets:` section. */
#include "cli/config_section.h"
#include "sink/budgets/budgets.h"

static bool read_budgets_section(struct config *config, const struct yaml *section, struct error *err)
{
    return budgets_from_yaml(&config->file, section, &config->call->budgets, err);
}

#define COUNT "{\"type\": [\"integer\", \"string\"], \"minimum\": 0}"
#define NUMBER "{\"type\": [\"number\", \"string\"], \"minimum\": 0}"

const struct config_section budgets_section = {
    {"budgets", "What one case may do before it is stopped",
     "\"type\": [\"object\", \"null\"], \"additionalProperties\": false, \"properties\": {\"calls\": " COUNT
     ", \"value\": {\"type\": [\"string\", \"number\", \"array\"]}, \"records\": " COUNT
     ", \"tokens\": " COUNT ", \"cost\": " NUMBER ", \"time\": " NUMBER "}"},
    read_budgets_section};
