/* Replaces personal data and credentials with keyed surrogates of the same shape. */
#pragma once

#include "core/base/buffer.h"
#include "core/base/counter.h"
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
 */
void redact_case(struct redactor *r, struct agent_case *c);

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
