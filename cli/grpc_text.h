/* gRPC for people, without a schema. */
#pragma once

#include "core/wire/message.h"

/* One message with its prefix, as {1: "text", 2: 40, 3: {1: 7}}. The text is raw: print it with print_text().
 */
struct slice grpc_message_text(struct arena *arena, struct slice framed);
/* The status that a response ended with, from its trailers or headers. Empty if there is none. */
struct slice grpc_status_text(const struct message *response);
