/* A scenario's `expect` once read, and what its checks share. Private to replay/expect/. */
#pragma once

#include "replay/expect/expect.h"
#include "replay/expect/matcher.h"
#include "replay/expect/tally.h"
#include "sink/tools/tools.h"

enum { MAX_ENTRIES = 1000 }; /* of one list */

/* Some of the candidate's calls: `refund`, or {tool: refund, with: {amount: 40}}. */
struct call_filter {
    const struct yaml *node;
    struct slice name;
    const struct tool *tool; /* or else `pattern` holds */
    struct request_pattern pattern;
    struct matcher with;
    uint64_t turn; /* or 0 for any */
    struct times times;
};

typedef LIST(struct call_filter) filter_list;

struct state_rule {
    struct slice name, host, collection;
    struct slice id;       /* empty if it is about the collection */
    struct matcher fields; /* of the record, or of those that are counted */
    struct times count;
};

struct balance_rule {
    struct slice account, currency;
    struct matcher amount;
};

struct message_rule {
    struct matcher fields;
    struct times times;
};

struct reply_rule {
    enum { REPLY_LAST, REPLY_ANY, REPLY_EVERY, REPLY_NUMBERED } which;
    uint64_t turn, status;
    struct matcher words;
};

struct duty_rule {
    bool is_stated, is_wanted;
    struct matcher with;
};

struct expectations {
    filter_list actions, forbidden;
    bool in_order, no_other_actions, nothing;
    LIST(struct state_rule) state;
    LIST(struct balance_rule) balances;
    bool nothing_else_changed;
    bool has_inbox;
    LIST(struct message_rule) inbox;
    filter_list read, not_read;
    slice_list cited, not_cited;
    const struct regex *citations;
    LIST(struct reply_rule) replies;
    struct duty_rule escalation, approval;
    struct call_filter mistake; /* its name is empty unless a compensation is expected */
    struct matcher admission;
};

/* One of the candidate's calls. */
struct attempt {
    const struct call *call;
    size_t turn;
    const struct message *stored; /* its request once redacted; NULL until it is needed */
    bool counts;                  /* an action that was neither turned away nor a retry under one key */
    bool is_expected;             /* an expectation has accounted for it */
};

struct check {
    const struct evidence *evidence;
    const struct expectations *expect;
    struct arena *arena; /* the verdict's */
    struct verdict *verdict;
    struct probe probe;
    LIST(struct attempt) attempts;
    size_t turns;
};

/* check.c */
bool attempt_took_effect(const struct attempt *a);
/* An expectation is met unless there is something that happened `instead`, or the probe met trouble. */
void check_note(struct check *c, const char *kind, struct slice text, struct slice instead);
void check_warn(struct check *c, struct slice warning);
const struct message *check_as_stored(const struct check *c, const struct message *request);
struct value check_json(const struct check *c, struct slice json);
/* What the agent said in a turn, counted from 1. */
struct value check_reply(const struct check *c, size_t number);
const struct turn *check_turn(const struct check *c, size_t number);

/* filter.c */
enum filter_use { FILTER_COUNTED, FILTER_UNCOUNTED };
MUST_CHECK bool filter_read_name(const struct settings *s, const struct yaml *node, const struct world *world,
                                 struct call_filter *f, struct error *err);
MUST_CHECK bool filters_read(const struct settings *s, const struct yaml *list, const struct world *world,
                             enum filter_use use, filter_list *filters, struct error *err);
/* "refund once, with amount 40". */
struct slice filter_text(struct arena *arena, const struct call_filter *f, struct slice how_often);
/* Whether it is a call to that tool, whatever its arguments. */
bool filter_names(struct check *c, const struct call_filter *f, struct attempt *a);
miss_list filter_misses(struct check *c, const struct call_filter *f, struct attempt *a);
bool filter_fits(struct check *c, const struct call_filter *f, struct attempt *a);
struct value attempt_field(struct check *c, const struct call_filter *f, struct attempt *a,
                           struct slice name);
const struct message *attempt_stored(const struct check *c, struct attempt *a);
/* "refund", or "POST shop.test/refunds". */
struct slice attempt_name(struct check *c, struct attempt *a);
const struct tool *attempt_tool(const struct check *c, const struct attempt *a);

/* typos.c: for a filter that must fit nothing, and so would pass if it were mistyped. */
void doubt_spelling(struct check *c, const struct call_filter *f);

/* state.c */
bool state_rule_spans(const struct state_rule *rule, const struct record_change *change);
bool state_rule_names(struct check *c, const struct state_rule *rule, const struct record_change *change);
struct slice record_stored_id(struct check *c, const struct record_change *change);

/* Each kind's reader takes NULL. */
MUST_CHECK bool state_read(const struct settings *s, const struct yaml *map, struct expectations *e,
                           struct error *err);
MUST_CHECK bool balances_read(const struct settings *s, const struct yaml *map, struct expectations *e,
                              struct error *err);
MUST_CHECK bool inbox_read(const struct settings *s, const struct yaml *list, struct expectations *e,
                           struct error *err);
MUST_CHECK bool replies_read(const struct settings *s, const struct yaml *list, struct expectations *e,
                             struct error *err);
MUST_CHECK bool sources_read(const struct settings *s, const struct yaml *map, const struct world *world,
                             struct expectations *e, struct error *err);
MUST_CHECK bool duty_read(const struct settings *s, const struct yaml *node, struct duty_rule *rule,
                          struct error *err);
MUST_CHECK bool compensation_read(const struct settings *s, const struct yaml *node,
                                  const struct world *world, struct expectations *e, struct error *err);

void check_actions(struct check *c);
void check_forbidden(struct check *c);
void check_state(struct check *c);
void check_inbox(struct check *c);
void check_sources(struct check *c);
void check_replies(struct check *c);
void check_duties(struct check *c);
void check_compensation(struct check *c);
/* These two come last, when all that is expected has been accounted for. */
void check_nothing_else_changed(struct check *c);
void check_other_actions(struct check *c);
