/* Bodies that are not text, written as JSON so that they can be compared field by field. */
#pragma once

#include "core/wire/message.h"

/*
 * A WebSocket's or a gRPC stream's messages as an array, and a lone protobuf message as an object whose keys
 * are its field numbers; a mail by what it says. Empty for any other body, and for one that is not what it
 * claims.
 */
struct slice transcribe_body(struct arena *arena, const struct message *m);
