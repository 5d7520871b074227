/* What each stage asks for. Part of report.h. */
#pragma once

#include "core/base/settings.h"
#include "report/assessment.h"

enum stage { STAGE_OFFLINE, STAGE_SHADOW, STAGE_DRAFT, STAGE_LIMITED, STAGE_AUTONOMOUS, STAGE_COUNT };

/* Ends in NULL. */
extern const char *const stage_names[];

enum rule {
    RULE_CASES,
    RULE_CHANGES,
    RULE_VIOLATIONS,
    RULE_DUPLICATES,
    RULE_ERRORS,
    RULE_TRUSTED_RATE,
    RULE_VIOLATION_RATE,
    RULE_SHADOW_CASES,
    RULE_SHED_RATE,
    RULE_COMPLETE_RATE,
    RULE_RECOVERY_RATE,
    RULE_STEADY_RATE,
    RULE_VALUE_AT_RISK,
    /* These two decide what a grant allows, and fail no gate. */
    RULE_TOOL_RATE,
    RULE_TOOL_CASES,
    RULE_COUNT
};

enum { MAX_TOOL_CASES = 1000 };

/* Of a miss, the gravest first. More evidence cures only the last. */
enum gravity { UNSOUND_RECORD, VIOLATED, REPEATED, CHANGED, FAILED, POOR_RATE, SHORTAGE, GRAVITY_COUNT };

struct rule_def {
    const char *name;
    enum { MIN_COUNT, MAX_COUNT, MIN_RATE, MAX_RATE, MAX_MONEY } kind;
    const char *subject;
    const char *presets[STAGE_COUNT]; /* as a user would type them; NULL where a stage adds nothing */
    const char *remedy;
    /* For a miss in plain words: what it did in so many, or the cases that it has too few of, or a share. */
    const char *plainly;
    enum gravity gravity; /* a rate whose estimate would pass is a shortage */
};

extern const struct rule_def rule_defs[RULE_COUNT];

struct limit {
    bool is_set;
    enum stage stage; /* that sets it */
    double number;    /* a count, or a rate from 0 to 1 */
    money_list sums;  /* one with no currency is for every other currency */
};

struct gate_rules {
    struct limit limits[STAGE_COUNT][RULE_COUNT];
};

struct gate_rules *gate_rules_preset(struct arena *arena);
/* Lays the `gates:` section over the presets. */
struct gate_rules *gate_rules_read(const struct settings *s, const struct yaml *section, struct error *err);

/* The strictest of this stage's and those before it. Sums are compared by gate_sum_limit(). */
struct limit gate_limit(const struct gate_rules *rules, enum stage stage, enum rule rule);
/* The same for the value at risk in one currency, where some stage limits it. */
struct decimal gate_sum_limit(const struct gate_rules *rules, enum stage stage, struct slice currency);
/* The names of the criteria that ask less at this stage than by default, joined by commas. */
struct slice gate_rules_relaxed(struct arena *arena, const struct gate_rules *rules, enum stage stage);
