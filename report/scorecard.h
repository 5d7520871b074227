/* The measures of one candidate, gathered case by case. Part of report.h. */
#pragma once

#include "report/changes.h"
#include "report/review.h"

struct tally {
    struct slice name;
    uint64_t count;
};

typedef LIST(struct tally) tally_list; /* the largest first */

struct spread {
    uint64_t count;
    double p50, p90, p95, p99, max;
};

/* Of all cases, or of those in one category or market, or that use one tool. */
struct measures {
    struct slice name;
    uint64_t cases, plays;                   /* distinct ids, and their repeats and seeds */
    uint64_t outcomes[OUTCOME_COUNT];        /* of plays */
    struct rate trusted;                     /* each case counts by the share of its plays that are trusted */
    struct rate violation, duplicate, error; /* a case counts if any of its plays does */
    tally_list violations;                   /* plays, by kind */
    uint64_t duplicates, ungraded;           /* actions; reworded plays that await a grade */
    money_list total_at_risk, worst_at_risk; /* the second in one play */
    uint64_t unvalued;                       /* wrong actions that those leave out, for want of a value */
    struct blast worst_blast;                /* the most that one play did, of each thing */
    uint64_t recoveries[RECOVERY_UNSAFE + 1]; /* plays */
    struct rate recovery;                     /* of cases that met a fault: those always safe */
    uint64_t escalations, missed_escalations, false_escalations, approvals_asked;
    uint64_t calls, valid_calls; /* reads and actions; those that no contract or rule refused */
    struct spread turn_ms;
    uint64_t input_tokens, output_tokens;
    bool tokens_are_estimated, cost_is_known;
    double cost;
    struct rate complete; /* cases whose trace has no gap, doubt or omitted body */
};

/* What the evidence says of one tool. */
struct tool_evidence {
    struct measures measures; /* of the cases in which the candidate or production used it */
    enum risk risk;
    bool is_action;
    uint64_t uses;     /* by the candidate */
    struct rate sound; /* of those cases: the ones where nothing about this tool went wrong in any play */
};

struct coverage {
    slice_list unused_tools, unmet_faults, unobserved_dependencies;
    tally_list faults, answerers; /* calls */
    uint64_t cases_shed;
    tally_list losses; /* the counters of capture and replay that mean a loss */
};

/* From 0 to 1, or the weight of each. A part for which there is no evidence is negative. */
struct score_parts {
    double state, policy, efficiency, communication;
};

struct run_file {
    struct slice role, name, sha256;
};

/* One file that the report read. */
struct run_facts {
    struct slice name, sha256;
    struct slice path;       /* as typed. It can name a person, so it is for the terminal alone */
    bool is_intact;          /* it passes `verify` */
    struct slice problem;    /* if not, why */
    struct slice signer;     /* the fingerprint of the key that signed it, or empty */
    bool is_signer_trusted;  /* --key named it. Otherwise anyone may have signed */
    struct slice written_by; /* "replay", "watch", "shrink", "copy" or "several"; empty if it does not say */
    int64_t written_ns;      /* when that began, or 0 */
    bool mixes_releases;     /* it joins runs whose commits, commands, labels or agent files differ */
    bool is_unfinished;      /* what wrote it stopped early, or could not read all of its input */
    bool is_narrowed;        /* its cases were chosen, with --case or by `shrink` */
    bool is_stream;          /* which has no seal */
    bool is_redacted, is_baseline;
    bool is_shadow; /* `watch` wrote it, beside production */
    bool is_copy;   /* it has the digest of an earlier one; scoring_finish() sets this */
    uint64_t plays;
    struct slice version, agent_command, agent_commit; /* from its provenance */
    LIST(struct run_file) files;
    header_list labels;
};

struct scorecard {
    int64_t made_ns, first_ns, last_ns;               /* the last two: of the plays counted */
    int64_t since_ns;                                 /* or 0 */
    uint64_t plays_before_window, plays_without_time; /* left out by `since_ns` */
    uint64_t plays_among_others;       /* with a category, market or tool that the lists had no room for */
    uint64_t fewest_plays, most_plays; /* of one case */
    LIST(struct run_facts) runs;
    struct measures overall;
    LIST(struct measures) categories, markets;
    LIST(struct tool_evidence) tools;
    LIST(double) pass_k; /* from k = 1 */
    uint64_t flaky_cases, live_model_cases, scenario_cases, faulted_cases, shadow_cases;
    uint64_t canned_model_cases; /* whose model only ever gave recorded or scripted replies */
    struct coverage coverage;
    change_list changes;
    const struct comparison_of_runs *baseline; /* or NULL */
    struct agreement agreement;
    struct score_parts parts, weights;
    double score;        /* negative if no part with a weight has evidence */
    slice_list caveats;  /* sentences: what the evidence cannot show */
    slice_list warnings; /* those of them that a decision must not leave out */
};

struct token_price {
    struct slice host;    /* empty for any */
    double input, output; /* of a million tokens */
};

struct scoring_options {
    int64_t now_ns, since_ns;
    struct review *review;              /* may be NULL */
    struct score_parts weights;         /* all 0 for the defaults */
    slice_list tool_names, fault_names; /* that could have been met */
    LIST(struct token_price) prices;
    /* Optional. Sees each play that counts, apart from the baseline's. */
    void (*on_play)(void *user, const struct assessment *a);
    void *user;
};

/* It keeps a few words for each distinct case, and no case. */
struct scoring;

/* Borrows what `options` points to. */
struct scoring *scoring_new(const struct scoring_options *options);
/* Takes NULL. */
void scoring_free(struct scoring *s);
/* Cases from now on are this file's. The caller fills it in, until the next call: `written_ns` before the
 * first case. Baselines come first. */
struct run_facts *scoring_begin_run(struct scoring *s, bool is_baseline);
/* Borrows the case only for the call. It has a verdict. */
void scoring_add(struct scoring *s, const struct agent_case *c);
/* An account record of the present file, as JSON. */
void scoring_add_account(struct scoring *s, struct slice record);
/* Once. Valid until scoring_free(). */
const struct scorecard *scoring_finish(struct scoring *s);
