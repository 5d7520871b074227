/* The framing of gRPC bodies: each message has a flag for compression and a 32-bit length in front. */
#pragma once

#include "core/wire/message.h"

enum { GRPC_PREFIX_BYTES = 5 };

/* Takes one whole message, with its prefix, off `rest`. Empty, and takes nothing, if there is none. */
struct slice grpc_next_message(struct slice *rest);
/* From the trailers, or the headers if those are all there is. 0, which is success, if there is none. */
int grpc_status(const struct message *response);
