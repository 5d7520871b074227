/* Replaces personal data and credentials with keyed surrogates of the same shape. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/counter.h"
#include "core/base/error.h"
#include "core/base/key.h"
#include "core/case/case.h"

struct redactor; /* one per thread */

/* Copies the key. */
struct redactor *redactor_new(const struct key *key);
void redactor_free(struct redactor *r);

/*
 * Redacts every message of the case, adds to its surrogates, and sets `redacted` and `key_id`. It points
 * the messages at new text in the case's arena, and never writes to the old text, which may be shared.
 *
 * Surrogates that the case already lists stay as they are, and a raw value whose tag is listed gets that
 * same surrogate. So redacting twice changes nothing, and a candidate's constants meet their surrogates.
 *
 * If the thread's allowance (core/base/allowance.h) runs out, `redacted` is false and the case must be
 * dropped.
 */
void redact_case(struct redactor *r, struct agent_case *c);

/* The same for a case from a fixture: its verdict is redacted too, and it still names the key that made it.
 */
void redact_stored_case(struct redactor *r, struct agent_case *c);

/* A copy of `request`, in `arena`, as it would be stored among the calls of `c`. */
const struct message *redact_request_alike(struct redactor *r, struct arena *arena,
                                           const struct agent_case *c, const struct message *request);

/* Appends a redacted copy of one JSON document or plain text, which is treated as a case of its own. */
void redact_text(struct redactor *r, struct slice text, struct buffer *out);

struct counters redactor_counters(const struct redactor *r);

/* One value replaced. It says nothing of the raw text but where it was. */
struct explanation {
    size_t offset; /* of the value, or of the encoded part that holds it */
    const char *kind, *rule;
    struct slice surrogate;
};

struct explainer {
    void (*on_finding)(void *user, const struct explanation *found);
    void *user;
};

/* Has each replacement in a body reported, in order. Borrows `explainer`; NULL ends it. */
void redactor_explain_to(struct redactor *r, const struct explainer *explainer);

/* Users' own rules, as docs/privacy-rules.md has them. Once made, threads may share them. */
struct rules;

enum rule_type { RULE_FIELD, RULE_PATH, RULE_PATTERN };

struct rule_text {
    enum rule_type type;
    struct slice selector, action;
    struct slice host, url; /* empty for any */
};

struct rules *rules_new(void);
/* Both take NULL. The rules last until rules_free() has been called for rules_new() and for each share. */
struct rules *rules_share(const struct rules *rules);
void rules_free(struct rules *rules);
MUST_CHECK bool rules_add(struct rules *rules, const struct rule_text *text, struct error *err);
MUST_CHECK bool rules_keep(struct rules *rules, struct slice value, struct error *err);
void rules_scope_to_case(struct rules *rules);
/* Takes NULL. */
bool rules_are_scoped_to_case(const struct rules *rules);
/* Takes a share in `rules`, in place of any before. NULL leaves only the built-in ones. */
void redactor_follow(struct redactor *r, const struct rules *rules);

/* Finds the cases of people by their raw email addresses, phone numbers or names. */
struct finder;

enum aboutness { ABOUT_OTHERS, ABOUT_THEM, ABOUT_UNKNOWN /* the case was redacted under another key */ };

struct finder *finder_new(const struct key *key);
/* Takes NULL. */
void finder_free(struct finder *f);
/* False if `value` has no letter or digit. */
MUST_CHECK bool finder_add(struct finder *f, struct slice value);
enum aboutness finder_check(struct finder *f, const struct agent_case *c);
