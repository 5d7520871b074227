/* What `replay` and `watch` share: the options, the way from a case to its stored verdict, and the summary.
 */
#pragma once

#include "cli/boundary.h"
#include "cli/key.h"
#include "cli/live_model.h"
#include "cli/noise.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/provenance.h"
#include "cli/repeats.h"
#include "cli/sweep.h"
#include "cli/trials.h"
#include "cli/world.h"
#include "redact/redact.h"
#include "replay/replay.h"

enum agent_clock { AGENT_CLOCK_REAL, AGENT_CLOCK_RECORDED };

struct replaying_args {
    struct boundary_args boundary;
    word_list env, headers, labels;
    struct live_args live;
    struct voice voice;
    struct world_args world;
    struct trial_args trial;
    service_list services, setup; /* from the configuration alone */
    bool fresh;
    int clock; /* enum agent_clock */
    bool recorded_timing, proposes_ignores;
    uint64_t jobs, repeat;
    word_list signs;
    int64_t start_timeout_ns, turn_timeout_ns, quiet_ns, linger_ns;
};

/* Fills a `struct replaying_args`. */
extern const struct option_def replaying_options[];

struct replaying_setup {
    const struct invocation *call;
    const struct command *command; /* for the provenance */
    const struct replaying_args *args;
    const struct output_args *output;
    const struct loaded_key *key;
    word_list inputs; /* files that the agent must not read, and the output must not replace */
    struct preview preview;
    struct patience patience;
    uint16_t port;
    bool may_be_raw;
    bool is_beside_production;
    bool is_worker;         /* it syncs the output itself, and may well get no case */
    bool rewinds_all;       /* the cases of a run, and not only those played under faults or a scenario */
    bool is_batch;          /* no result is needed before the next case can be given */
    bool prints_every_case; /* otherwise only those that are not `same` */
    /* Called several times a second. True gives up the case that is playing. */
    bool (*should_abandon)(void *user);
    /* Optional. Takes each result, which is then neither stored nor counted. */
    void (*on_played)(void *user, struct agent_case *played);
    void *user;
};

struct replaying {
    struct replaying_setup setup;
    struct store_writer *writer;
    struct ledger *ledger;
    struct world *world;
    struct live *live; /* NULL unless a model is */
    struct pool *pool;
    struct trials trials;
    struct agent_case *held; /* of a run, while --seed may still ask for a seed that the run lacks */
    uint64_t next_seed;
    bool has_warned;
    struct sweep sweep;
    struct redactor *redactor; /* for the commands that are stored */
    struct repeats repeats;
    struct outdated outdated;
    struct noise noise;
    struct progress progress;
    uint64_t outcomes[OUTCOME_COUNT];
    uint64_t accepted, without_turns;        /* cases */
    uint64_t judged, passed, with_violation; /* repeats */
    struct slice first_failed_id;
    int64_t publish_ns; /* when the monitor is next due */
    uint64_t errors_in_a_row;
    bool lost_output; /* known once it is finished */
    bool write_failed;
    struct error write_err;
};

/* The checks that need no agent started. */
MUST_CHECK bool replaying_check(const struct invocation *call, const struct replaying_args *args,
                                uint16_t port, struct error *err);
/* Puts --header and --sign into `options`. */
MUST_CHECK bool replaying_read_headers(struct arena *arena, const struct replaying_args *args,
                                       struct replay_options *options, struct error *err);
/* All but the boundary, the headers and the callbacks. `hidden` are files that the agent must not see. */
struct replay_options replaying_options_for(const struct replaying_setup *setup, const struct world *world,
                                            struct live *live, word_list env, word_list hidden);
/* Opens the output and starts the agent. `r` must not move afterwards. On failure there is nothing to finish.
 */
MUST_CHECK bool replaying_start(struct replaying *r, const struct replaying_setup *setup, struct error *err);
/* Takes the case, and has it replayed. Until the sandboxes have room for it, collects earlier ones. */
MUST_CHECK bool replaying_play(struct replaying *r, struct agent_case *c, struct error *err);
/* After the last case, plays what is still due. */
MUST_CHECK bool replaying_flush(struct replaying *r, struct error *err);
/* Stores a result, counts it and prints its line. */
MUST_CHECK bool replaying_keep(struct replaying *r, struct agent_case *played, struct error *err);
/* Standard output, unless that carries the run. */
FILE *replaying_results(const struct replaying *r);
/* How many cases have all their plays judged, as nearly as is known. */
uint64_t replaying_cases_done(const struct replaying *r);
/* The count of `without_turns`. */
struct counter replaying_skipped(const struct replaying *r);
/* Waits a moment for the next result, in the order of the cases. Stores it and prints its line. */
MUST_CHECK bool replaying_collect(struct replaying *r, struct error *err);
MUST_CHECK bool replaying_collect_all(struct replaying *r, struct error *err);
/* Stops the agent, seals the run and prints the summary. A run of no cases is removed, and is a failure. */
MUST_CHECK bool replaying_finish(struct replaying *r, struct error *err);
