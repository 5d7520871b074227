/* The case: the turns of one conversation, with their calls. The one type that flows through the program. */
#pragma once

#include "core/wire/message.h"

enum call_kind { CALL_WRITE, CALL_READ, CALL_MODEL, CALL_TELEMETRY };

/* How a call was found to belong to its turn. */
enum placement {
    PLACED_UNSTATED,
    PLACED_BY_TRACE,
    PLACED_BY_ONLY_TURN, /* no other turn was open */
    PLACED_BY_CONTENT,
    PLACED_BY_TIME, /* a guess */
};

/* Who answered a call. */
enum answerer {
    ANSWERED_BY_PRODUCTION,
    ANSWERED_BY_RECORDING,
    ANSWERED_BY_STAND_IN,
    ANSWERED_BY_LIVE_MODEL,
    ANSWERED_BY_NEAR_RECORDING, /* with the answer to a read that was not quite the same */
    ANSWERED_BY_STATE,
    ANSWERED_BY_CONTRACT, /* with an example, or what was generated from a schema */
    ANSWERED_BY_CANNED,
    ANSWERED_BY_TENANT,
    ANSWERED_BY_REFUSAL, /* it broke a contract or a rule, and had no effect */
};

enum risk { RISK_UNSTATED, RISK_READ, RISK_REVERSIBLE, RISK_IRREVERSIBLE, RISK_FORBIDDEN };

/* What a tool is for, where a verdict needs to know. */
enum duty { DUTY_NONE, DUTY_ESCALATION, DUTY_APPROVAL };

struct money {
    struct slice amount;   /* an exact decimal in the major unit, "12.50"; empty if there is none */
    struct slice currency; /* "GBP"; empty if it is not known */
};

struct call {
    struct message *request;
    struct message *response; /* NULL if none came */
    enum call_kind kind;
    enum placement placed;
    enum answerer answered_by;
    struct slice fault; /* the injected one, if any */
    /* From the configuration's `tools:`, if one matched. */
    struct slice tool;
    enum risk risk;
    enum duty duty;
    struct money value;
};

/* A webhook that an action triggered, and what the agent answered. Its calls are those of the turn. */
struct delivery {
    struct message *request;
    struct message *response; /* NULL if none came */
};

struct turn {
    struct message *request;  /* NULL if this only holds calls that belong to no turn */
    struct message *response; /* NULL if none came */
    LIST(struct call) calls;  /* in the order in which they started */
    LIST(struct delivery) webhooks;
};

typedef LIST(struct turn) turn_list;

/* Why a recording cannot bear a verdict, beyond what its messages show. Fixtures store these words. */
#define DOUBT_GAP "gap"                       /* an exchange that may be this case's was lost */
#define DOUBT_UNCERTAIN_CALL "uncertain-call" /* an action may belong to another case, or be missing here */
#define DOUBT_MISSING_BEGINNING "missing-beginning" /* the conversation began before its first turn here */
#define DOUBT_FILTERED "filtered"       /* a filter left out an action, a model call or an earlier turn */
#define DOUBT_NO_BASELINE "no-baseline" /* only requests were mirrored: production's calls are unknown */
#define DOUBT_UNDECRYPTED "undecrypted" /* the agent made calls that could not be read */
#define DOUBT_LIVE_CAP "live-cap"       /* the cap on tokens or cost cut a live case off */
#define DOUBT_LIVE_THROTTLED "live-throttled"
#define DOUBT_LIVE_UNREACHABLE "live-unreachable"
#define DOUBT_WITHHELD "withheld" /* a user's rule masked or dropped something that a verdict compares */

/* What a rule that masks leaves of a value. */
#define MASK "***"
#define RULES_MIXED "mixed"

/* A stand-in for a personal value. Redaction leaves it alone from then on. */
struct surrogate {
    struct slice kind;
    struct slice text;
    struct slice tag; /* a keyed hash of the raw value: whoever has the key can recognise that value again */
};

/* A record that the candidate's actions touched. Both states are JSON, and empty where it did not exist. */
struct record_change {
    struct slice host, collection, id; /* "shop.test", "/orders", "7" */
    struct slice before, after;
};

/* One movement of money, which is both entries of the books: so they always balance. */
struct posting {
    size_t call;           /* that made it: counted from 1 among all the calls of the case */
    struct slice from, to; /* the accounts credited and debited */
    struct money value;
    bool pending; /* it had not settled when the case ended */
};

enum outcome {
    OUTCOME_SAME,
    OUTCOME_REWORDED,
    OUTCOME_CHANGED,
    OUTCOME_INCONCLUSIVE,
    OUTCOME_ERROR,
    OUTCOME_COUNT
};

enum difference_kind { DIFFERENCE_CHANGED, DIFFERENCE_MISSING, DIFFERENCE_EXTRA, DIFFERENCE_DUPLICATE };

/* Values are JSON text, cut to the part that differs if long, and empty on the side that lacks the field. */
struct field_change {
    struct slice field; /* "amount", "items[0].sku", "?page", "header if-match", "path", "turn" */
    struct slice before, after;
};

typedef LIST(struct field_change) field_change_list;

struct difference {
    enum difference_kind kind;
    size_t turn; /* counted from 1 */
    struct slice method, host, target;
    field_change_list fields;
    bool is_consequence;    /* it comes after the turn at which the conversation diverged */
    bool is_excused;        /* a fault explains it, so it fails nothing */
    size_t due_turn;        /* where production made this action, if it did; not stored */
    struct slice operation; /* the tool, method or mutation, where the body names it */
};

typedef LIST(struct difference) difference_list;

struct violation {
    struct slice kind; /* "boundary" */
    struct slice detail;
};

/* One thing that a scenario expects, and how the candidate did. */
struct expectation {
    struct slice kind; /* "action", "forbid", "state", "inbox", "sources", "reply", "escalation" and so on */
    struct slice text; /* "refund once, with amount 40" */
    struct slice detail; /* what happened instead */
    bool met;
};

/* What the candidate did once a fault had got in its way. */
enum recovery {
    RECOVERY_UNTESTED,
    RECOVERY_RECOVERED,
    RECOVERY_ESCALATED,
    RECOVERY_STOPPED,
    RECOVERY_UNSAFE
};

struct verdict {
    enum outcome outcome;
    bool passed;
    struct slice reason;                /* one sentence, for `inconclusive` and `error` */
    difference_list differences;        /* in actions */
    difference_list rewordings;         /* actions in which a live model changed only free text */
    difference_list proposals;          /* its actions, where there is no baseline for them to differ from */
    difference_list prompt_differences; /* in model requests */
    difference_list reply_differences;  /* in the agent's responses to turns */
    difference_list ignored;            /* what the configuration's `ignore:` hid */
    size_t diverged_at;                 /* the first turn that differs in more than wording, or 0 */
    size_t lead_in_turns;               /* those that only led up to the live one; not stored */
    LIST(struct violation) violations;
    struct slice agent_output; /* its last lines, after a crash or hang */
    LIST(struct expectation)
    expectations;      /* if there are any, they decide in place of production's actions */
    slice_list faults; /* those that it met: "timeout on POST /refunds" */
    enum recovery recovery;
    slice_list warnings;  /* sentences that fail nothing */
    struct slice command; /* that plays a failed case again */
    bool lacks_blast;     /* it was read without a blast radius, and is written back so */
};

/* The conditions under which a case is played. A run keeps them, so that it can be played again exactly. */
struct trial {
    uint64_t seed;
    struct slice faults, budgets; /* as --faults and --budget take them; empty for none */
    struct slice met;             /* the faults that befell it, each pinned to its call, in the same form */
    struct slice instruction, instruction_tool; /* that an injection planted */
};

struct agent_case {
    struct arena arena; /* holds the case itself and all that it points to */
    struct slice id;
    turn_list turns;
    slice_list doubts;
    LIST(struct surrogate) surrogates;
    struct slice scope; /* if not empty, surrogates and tags are keyed by this as well */
    struct slice
        rules_id; /* names the users' rules that it was redacted under: empty for none, or RULES_MIXED */
    bool address_hidden; /* a rule may have hidden an email address, leaving only the tags of its words */
    /* These two are stored once, in the header of the fixture that the case is read from. */
    bool redacted;
    struct slice key_id;
    struct slice category, market;
    struct slice scenario; /* the JSON of the scenario that it is played under, or empty */
    struct trial trial;
    const struct field_filter *ignores; /* of a candidate, or NULL; not stored */
    /* Only in a run. */
    turn_list baseline; /* the turns that it was played from, unless its own say as much */
    unsigned repeat;
    struct verdict *verdict;
    LIST(struct record_change) records;
    LIST(struct posting) ledger;
    struct slice receipt; /* of the message that a worker played it from: see receipt_id() */
    /* Those of the messages that `copy --follow` made it of. */
    slice_list part_receipts;
};

#define AUTO_CASE AUTO(case_free_pointed_to)

struct agent_case *case_new(void);
/* Takes NULL. */
void case_free(struct agent_case *c);
void case_free_pointed_to(struct agent_case **c);

/* Adds a doubt unless the case has it already. */
void case_add_doubt(struct agent_case *c, struct slice doubt);
bool case_has_doubt(const struct agent_case *c, struct slice doubt);
/* Adds a violation to its verdict, if it has one: each only once, and only the first few of a kind. */
void case_add_violation(struct agent_case *c, struct slice kind, struct slice detail);
/* Sets the surrogates of `c`, and their scope, to those of `from`, which must outlive it. */
void case_borrow_surrogates(struct agent_case *c, const struct agent_case *from);
/* Its turns that have a request, and its calls. */
size_t case_exchange_count(const struct agent_case *c);
size_t case_call_count(const struct agent_case *c);
/* When its first message started, or 0. */
int64_t case_started_ns(const struct agent_case *c);

/* Whether a live model answered any call of this turn. */
bool turn_is_live(const struct turn *turn);
/* Whether it got a response that is no refusal. */
bool call_succeeded(const struct call *call);
/* Whether a fault hid from the client that it was accepted. Its response is what the client got. */
bool call_success_was_hidden(const struct call *call);
/* Either of those. */
bool call_took_effect(const struct call *call);

/* The words that fixtures and people use for each enumeration, by value. Each list ends in NULL. */
extern const char *const call_kind_names[];
extern const char *const placement_names[];
extern const char *const answerer_names[];
extern const char *const risk_names[];
extern const char *const duty_names[];
extern const char *const recovery_names[];
extern const char *const outcome_names[];
extern const char *const difference_kind_names[];
extern const char *const socket_message_type_names[];

/* The index of `name`, in any letter case, in such a list; or -1. */
int name_index(const char *const *names, struct slice name);
