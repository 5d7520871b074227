/* A text that comes in pieces. It is joined, redacted, and cut into as many pieces again. */
#pragma once

#include "core/base/json.h"
#include "redact/tree.h"

struct deltas;

struct deltas *deltas_new(struct tree *t);
/* The node of the next piece. `holder` becomes uninspectable if the whole turns out to be. */
struct node *deltas_add(struct tree *t, struct deltas *d, struct slice text, struct node *holder);
/* Learns from the whole, once every piece is added. */
void deltas_read(struct tree *t, struct deltas *d);
/* The same for pieces that a reader sees apart. No cut moves, and a value that fills a piece's end goes too.
 */
void deltas_read_apart(struct tree *t, struct deltas *d, enum role role);
/* For pieces that may as well be whole messages. If they look so, each is read by itself, in `role`.
 * `in_chat` says that whole messages may be as short as tokens. */
void deltas_read_if_tokens(struct tree *t, struct deltas *d, enum role role, bool in_chat);

/* Log probabilities spell a model's text a second time, token by token. */
bool is_logprobs_key(struct slice key);
/* Adds the tokens of `value` to `tokens`. NULL if it has none. */
struct node *logprobs_read(struct tree *t, const struct json *value, struct deltas *tokens,
                           struct node *holder);
