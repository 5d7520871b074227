/* The top-level keys of a scenario. Private to replay/scenario/. */
#pragma once

enum scenario_key {
    KEY_ID,
    KEY_TITLE,
    KEY_REASON,
    KEY_SOURCE,
    KEY_CATEGORY,
    KEY_MARKET,
    KEY_LABELS,
    KEY_BASE,
    KEY_TALK,
    KEY_TURNS,
    KEY_USER,
    KEY_STATE,
    KEY_ANSWERS,
    KEY_MODEL,
    KEY_APPROVALS,
    KEY_FAULTS,
    KEY_SEED,
    KEY_BUDGETS,
    KEY_PASSES,
    KEY_EXPECT,
    KEY_COUNT
};

/* In that order, and then NULL. */
extern const char *const scenario_keys[];
