/* When two requests mean the same, and where they differ if not. */
#pragma once

#include "core/case/alias.h"
#include "core/case/document.h"

/* Says which fields are no difference. */
struct field_filter {
    /* `field` is named as in a verdict. `request` is NULL if the field is in the agent's reply to a turn. */
    bool (*hides)(const struct field_filter *filter, const struct message *request, struct slice field);
};

/* The two sides. A value that looks minted is passed over only if its own side had not received it. */
struct comparison {
    struct arena *arena; /* for results and new aliases */
    const struct agent_case *recorded, *candidate;
    alias_list *aliases;
    /* Optional: whether a change in the query or the body is to be passed over. */
    bool (*tolerates)(void *user, const struct document_change *change);
    void *user;
    const struct field_filter *ignores; /* optional */
    field_change_list *ignored;         /* optional: gets what `ignores` hides */
};

enum compared_parts {
    COMPARE_CONTENT,      /* method, host, target and body */
    COMPARE_WITH_HEADERS, /* and each header that is not about transport, tracing, credentials or the client
                           */
};

bool requests_match(const struct comparison *c, const struct message *recorded, const struct message *made,
                    enum compared_parts parts);
/*
 * A hash of the path without what may be minted, with `aliases` applied unless that is NULL. A request can
 * match a recorded one only if its outline is that one's, with or without the aliases.
 */
uint64_t request_outline(const struct message *request, const alias_list *aliases);
/* Takes a matching pair for one and the same: the ids minted in it become aliases. */
void requests_pair(const struct comparison *c, const struct message *recorded, const struct message *made);

/* The first few differences of each. */
field_change_list requests_compare(const struct comparison *c, const struct message *recorded,
                                   const struct message *made, enum compared_parts parts);
field_change_list responses_compare(const struct comparison *c, const struct message *recorded,
                                    const struct message *made);

/* The first few fields of a request that only one side made: as `before` if `is_recorded`, else as `after`.
 */
field_change_list request_fields(const struct comparison *c, const struct message *request, bool is_recorded);

/* Whether two requests are the same operation, perhaps on different things: DELETE /orders/7 and /orders/9.
 */
bool requests_share_operation(const struct message *a, const struct message *b);
bool requests_share_host(const struct message *a, const struct message *b);
/* Whether a segment of a path names one thing, rather than a collection or a verb. */
bool segment_is_id(struct slice segment);

/* From a header or the body; empty if there is none. */
struct slice idempotency_key(struct arena *arena, const struct message *request);

/* Whether a header says nothing of what a request means, so that its value is never compared. */
bool is_incidental_header(struct slice name);
