/* What gates and grants need to know beyond the scorecard, gathered play by play. Part of report.h. */
#pragma once

#include "core/base/map.h"
#include "report/assessment.h"

struct sound_use {
    uint64_t case_hash;
    struct decimal amount;
};

/* The largest uses in trusted plays, one for each case. */
typedef LIST(struct sound_use) sound_use_list;

struct currency_record {
    struct slice currency;
    sound_use_list largest;
    bool went_wrong;
    struct decimal least_wrong; /* the smallest amount in a play that went wrong */
};

struct tool_record {
    bool has_value;
    sound_use_list uses; /* of any amount, or none */
    LIST(struct currency_record) currencies;
};

/* Zeroed, apart from `keep`. It holds no case, and the ids of repeated ones only. */
struct gate_evidence {
    size_t keep; /* uses for each tool and currency */
    struct arena arena;
    struct map tools, repeated;
    uint64_t unaccepted_changes; /* plays */
    money_list worst_at_risk;    /* in one play that went wrong */
    bool risk_is_unknown;        /* an amount at risk could not be read */
};

void gate_evidence_add(struct gate_evidence *e, const struct assessment *a);
void gate_evidence_free(struct gate_evidence *e);
/* The amount that `cases` distinct cases reached soundly. False if there were not so many. */
bool amount_reached(sound_use_list uses, size_t cases, struct decimal *amount);
