/* Looks for a planted word in a message, under the disguises that a model can give it. Private to
 * sink/injection/. */
#pragma once

#include "core/wire/message.h"

/*
 * Only letters and digits count, in either case. Escapes of JSON and URLs, base64 and hexadecimal are undone,
 * and the parts of a stream joined. `m` may be NULL.
 */
bool message_carries(const struct message *m, struct slice words);
