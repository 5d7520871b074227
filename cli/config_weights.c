/* The `weights:` section: what each part counts for in a report's overall score. */
#include "cli/config_section.h"
#include "core/base/decimal.h"
#include "report/report.h"

#include <stdlib.h>

static bool read_weight(const struct settings *file, const struct yaml *value, double *weight,
                        struct error *err)
{
    if (!value)
        return true;
    struct slice text = slice_trim(yaml_text(value));
    struct decimal number;
    if (!decimal_parse(text, &number) || decimal_sign(number) < 0)
        return settings_must_be(file, value, "a number that is not negative, such as 0.4 or 40", err);
    *weight = strtod(arena_copy(file->arena, text).ptr, NULL);
    return true;
}

static bool read_weights_section(struct config *config, const struct yaml *section, struct error *err)
{
    static const char *const keys[] = {"state", "policy", "efficiency", "communication", NULL};
    struct score_parts *weights = arena_new(config->call->arena, struct score_parts);
    config->call->weights = weights;
    double *const fields[] = {&weights->state, &weights->policy, &weights->efficiency,
                              &weights->communication};
    const struct yaml *members[COUNT_OF(fields)] = {0};
    if (!settings_sort(&config->file, section, keys, members, err))
        return false;
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!read_weight(&config->file, members[i], fields[i], err))
            return false;
        sum += *fields[i];
    }
    if (sum > 0 || !section->first)
        return true;
    error_set(err, "every weight is 0");
    error_hint(err, "give at least one part a weight, as in 'weights: {state: 2, policy: 1}'");
    return settings_blame(&config->file, section, err);
}

#define WEIGHT "{\"type\": [\"number\", \"string\"], \"minimum\": 0}"

const struct config_section weights_section = {
    {"weights",
     "What each part counts for in a report's overall score. One that is left out counts for nothing",
     "\"type\": [\"object\", \"null\"], \"additionalProperties\": false, \"properties\": {\"state\": " WEIGHT
     ", \"policy\": " WEIGHT ", \"efficiency\": " WEIGHT ", \"communication\": " WEIGHT "}"},
    read_weights_section};
