/* A body that is edited towards what it should say, and never out of its schema. Private to sink/. */
#pragma once

#include "core/wire/message.h"
#include "sink/schema/generate.h"

struct draft {
    const struct schemas *schemas;
    struct arena *arena;
    const struct json *schema; /* may be NULL */
    const struct json *value;
};

/* Starts from a generated value. False if none that fits was found. */
MUST_CHECK bool draft_generate(struct draft *draft, struct generation how);
bool draft_would_fit(const struct draft *draft, const struct json *value);
/* Sets a member to `json`, or removes it if that is empty. False, with nothing changed, if it would not fit.
 */
bool draft_set(struct draft *draft, struct slice name, struct slice json);
/* The member's value and schema, as a draft of their own. Either may be NULL. */
struct draft draft_member(const struct draft *draft, struct slice name);

/* Whether bodies of this media type, or range of them, are written as JSON. */
bool media_type_takes_json(struct slice media_type);
/* An answer that is marked as coming from a contract. An empty `media_type` means that it has no body. */
struct message *marked_answer(struct arena *arena, int status, struct slice media_type, struct slice body);
/* For text from a document: copies it, ends the value at a control character, and skips a name that is none.
 */
void add_harmless_header(struct arena *arena, struct message *m, struct slice name, struct slice value);
