/* Whether the evidence is enough for a stage, and what the agent may then do. Part of report.h. */
#pragma once

#include "report/gate_evidence.h"
#include "report/gate_rules.h"
#include "report/scorecard.h"

struct criterion {
    enum stage stage;    /* that asks for it: this one, or one before */
    struct slice name;   /* its key in `gates:` */
    struct slice wanted; /* "trusted rate at least 90%, by its lower bound" */
    struct slice found;  /* "87.1% (96 of 100 cases)" */
    struct slice remedy; /* for a miss: "41 more clean cases would do" */
    struct slice miss;   /* for a miss, as a sentence: "It repeated an action in 8 cases." */
    enum gravity gravity;
    bool met;
};

struct gate_result {
    enum stage stage;
    bool passed;
    LIST(struct criterion) criteria;
    struct slice leniency; /* a sentence, if `gates:` asks less of this stage than the defaults do */
    int stages_met; /* how many stages, from the first and up to this one, the evidence is enough for */
};

struct gate_result gate_judge(struct arena *arena, const struct gate_rules *rules, enum stage stage,
                              const struct scorecard *card, const struct gate_evidence *evidence);
/* The run whose provenance stands for the candidate's release, or NULL if there is no run. */
const struct run_facts *release_of(const struct scorecard *card);
/* Whether it has a label, a commit or the digest of an agent's file. Takes NULL. */
bool release_is_named(const struct run_facts *run);

/* What the configuration says of a tool. */
struct tool_policy {
    struct slice name;
    enum risk risk;
    bool has_value;
    struct money approval_above;
};

struct grant_terms {
    struct slice approver;
    int64_t issued_ns, expires_ns;
    LIST(struct tool_policy) tools;
};

void grant_write(struct buffer *out, const struct grant_terms *terms, const struct gate_rules *rules,
                 const struct gate_result *gate, const struct scorecard *card,
                 const struct gate_evidence *evidence);
/* A grant of nothing, for a gate that could not be judged. */
void grant_write_withdrawal(struct buffer *out, const struct grant_terms *terms, enum stage stage);

/* In plain words, for the top of a report. */
struct decision {
    enum { DECISION_YES, DECISION_NO, DECISION_UNSURE } answer;
    struct slice headline; /* "Not ready for the limited stage" */
    slice_list reasons;    /* a few sentences, the gravest first */
};

/* `gate` is NULL if none was asked for. */
struct decision decide(struct arena *arena, const struct scorecard *card, const struct gate_result *gate);
