/* Plays cases into the sandboxed candidate, one at a time, and judges what it does. */
#pragma once

#include "core/base/counter.h"
#include "core/base/key.h"
#include "core/case/case.h"
#include "replay/live/live.h"
#include "replay/parcel.h"
#include "replay/sandbox/sandbox.h"
#include "sink/sink.h"

typedef LIST(const struct signer *) signer_list;

/* Adds a way to sign webhooks from "SCHEME=SECRET", as docs/replay.md has it. Borrows `text`. */
MUST_CHECK bool signers_add(struct arena *arena, signer_list *signers, struct slice text, struct error *err);

/* A look ahead at the recorded cases, taken only if the agent speaks to an MCP server. May be left empty. */
struct preview {
    /* Lends cases to `visit`, which may change them. Any thread may call it. */
    void (*run)(const void *source, void (*visit)(void *user, struct agent_case *c), void *user);
    const void *source;
};

/* Traffic that was refused, and is no case's violation: it came outside any case, or is declared harmless. */
struct refusal {
    struct slice destination, what;
    uint64_t count;
    bool harmless;
};

struct file_change {
    struct slice path;
    const char *how;
};

/* Redacted, and cut to a sane length. */
struct ledger_entries {
    LIST(struct refusal) refusals;
    LIST(struct file_change) changes;
    uint64_t unlisted_refusals, unlisted_changes;
};

struct ledger; /* of what a run's agents did at the boundary; its replayers share it */

struct ledger *ledger_new(void);
/* Takes NULL. */
void ledger_free(struct ledger *l);
/* Whether it is HOST:PORT. */
bool destination_is_valid(const char *text);
/* Declares a destination harmless, before any replayer starts. */
void ledger_excuse(struct ledger *l, const char *destination);
/* How many files the agents have changed so far. Safe on any thread. */
uint64_t ledger_change_count(struct ledger *l);
/* Once every replayer has been freed. Valid until ledger_free(). */
const struct ledger_entries *ledger_close(struct ledger *l);

/* A model at an OpenAI-compatible endpoint, which words what simulated users say. All NULL for none. */
struct voice {
    const char *url, *model;
    const char *key_env; /* NULL to send no key */
};

MUST_CHECK bool voice_check(const struct voice *voice, struct error *err);

enum { PERSON_MAX_TURNS = 1000 };

/* Someone who types the turns that follow a case's own. Both are lent the play so far, not yet redacted. */
struct person_at_keys {
    /* Between turns; must not block. Leaves `*words` empty while they think. False ends the case. */
    bool (*listen)(void *user, const struct agent_case *candidate, struct slice *words);
    /* Whenever the agent may have done something. */
    void (*watch)(void *user, const struct agent_case *candidate);
    void *user;
};

/* With this, an agent that will not start again is tried for as long as it takes, while its case waits. */
struct patience {
    /* On the replayer's thread: at the first failure, and with NULL once the agent listens again. */
    void (*on_trouble)(void *user, const struct error *trouble);
    void *user;
};

struct replay_options {
    struct ledger *ledger;
    const struct world *world; /* may be NULL */
    struct sandbox_options sandbox;
    uint16_t port; /* on which the agent listens */
    const struct key *key;
    const struct rules *rules; /* users' own for redaction, or NULL */
    header_list headers;       /* set on every turn as it is sent, and never stored */
    signer_list signers;       /* likewise, on turns that carry their header */
    int64_t start_timeout_ns;  /* for the agent to listen */
    int64_t turn_timeout_ns;
    int64_t quiet_ns;  /* without a call, before work that goes on after a response counts as over */
    int64_t linger_ns; /* the same at the end of each case, where no such work is expected */
    bool is_fresh;     /* each case gets a new sandbox */
    bool keeps_timing; /* of the events and messages in recorded streams */
    struct live *live; /* NULL to serve recorded model replies */
    bool each_turn;    /* with a live model: it answers one turn at a time, reached on recorded replies */
    /* How many plays each case has, if a pool may mix those of many cases and hold back their results; or 0.
     */
    size_t swept_plays;
    struct preview preview;
    struct patience patience; /* may be left empty */
    struct voice voice;
    const struct person_at_keys *person; /* or NULL */
    /* Called at least ten times a second during any wait. False abandons the case. */
    bool (*on_wait)(void *user);
    /* Asked as a case ends. If no other follows in this sandbox, there is time to wait for late calls in
     * full. */
    bool (*has_next)(void *user);
    void *user;
};

struct replayer; /* belongs to one thread */

/* Starts the agent and waits until it listens. Borrows all that `options` points to. */
struct replayer *replayer_new(const struct replay_options *options, struct error *err);
/* Takes NULL. */
void replayer_free(struct replayer *r);

/* False for a case that only holds calls which belong to no turn. */
bool case_is_replayable(const struct agent_case *c);

/*
 * Takes `recorded`, and returns the candidate's case with its verdict, redacted if `recorded` was. An agent
 * that crashes or hangs costs this case and is started again for the next. NULL if the agent cannot be
 * started again, or on_wait() gave up.
 */
struct agent_case *replay_case(struct replayer *r, struct agent_case *recorded, struct error *err);
/* Between cases: takes a share in these rules for redaction, in place of those before. */
void replayer_follow(struct replayer *r, const struct rules *rules);
/* Gives the next case an agent that remembers nothing. */
MUST_CHECK bool replayer_restart(struct replayer *r, struct error *err);
/* Serves the agent for a while, between cases. */
void replayer_idle(struct replayer *r, int64_t duration_ns);

/* Takes NULL, and then all are zero. */
struct counters replayer_counters(const struct replayer *r);
/* The first few distinct calls made while no case was playing, redacted: "write POST shop.test/webhooks". */
slice_list replayer_outside_calls(const struct replayer *r);

/* Replayers side by side, each on a thread of its own. All these calls, and on_wait(), are on the owner's. */
struct pool;

/* Returns once every agent listens. Borrows all that `options` points to, and threads share it. */
struct pool *pool_new(const struct replay_options *options, size_t sandboxes, struct error *err);
/* Takes NULL. */
void pool_free(struct pool *p);

bool pool_has_room(const struct pool *p);
/* Takes `recorded`, and needs room. The plays of a case are given together; repeats count from 0. */
void pool_give(struct pool *p, struct agent_case *recorded, unsigned repeat);
/* The same for a copy of `recorded`, under the seed that it has now. `packed` is its parcel, under any seed.
 */
void pool_give_copy(struct pool *p, const struct agent_case *recorded, struct parcel *packed,
                    unsigned repeat);
/* The cases given from now on are redacted under these rules, in which it takes a share. */
void pool_follow(struct pool *p, const struct rules *rules);
/* How many were given and not yet taken. */
size_t pool_pending(const struct pool *p);
/*
 * Hands over the candidate's cases in the order given, waiting a moment for the next; `*played` is NULL if it
 * is not ready. Fails for good at the first that could not be played, or once on_wait() has given up. A
 * sweep first hands over every result that it has.
 */
MUST_CHECK bool pool_take(struct pool *p, struct agent_case **played, struct error *err);

/* As of each sandbox's last case or idle moment. Valid until the next call. */
struct counters pool_counters(struct pool *p);
/* Abandons what is playing. */
void pool_stop(struct pool *p);
/* After that, the distinct items of every replayer's list. They last as long as the pool. */
slice_list pool_gather(struct pool *p, slice_list (*list_of)(const struct replayer *r));
