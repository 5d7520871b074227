/* What a person typed or read in a turn, without its envelope. It is a guess: no outcome rests on it. */
#pragma once

#include "core/wire/message.h"

/* The whole body if its shape is not known. `m` may be NULL. Borrows from `m` or `arena`. */
struct slice spoken_words(struct arena *arena, const struct message *m);
