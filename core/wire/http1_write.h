/* Writes HTTP/1.1. Coding and length headers describe the bytes written, whatever the message was recorded
 * with. */
#pragma once

#include "core/base/buffer.h"
#include "core/wire/message.h"

void http1_write_request(struct buffer *out, const struct message *request);
/* An event stream is written in chunks of one event each. An unfinished body is left without its end. */
void http1_write_response(struct buffer *out, const struct message *request, const struct message *response);

/* False for a transport header, and for one whose text would break out of its line. */
bool header_is_sendable(const struct header *header);
