/* Server-sent events, as the HTML standard defines them, read from a whole body. */
#pragma once

#include "core/base/buffer.h"
#include "core/wire/message.h"

bool message_is_event_stream(const struct message *m);

/* The number of bytes before the first CR or LF. */
size_t sse_line_len(struct slice text);
/* Takes one event off `rest`, with the blank line that ends it; the last may lack one. Empty at the end. */
struct slice sse_next_event(struct slice *rest);
/* Takes lines off an event up to its next field called `name`, and gives that value in place. */
bool sse_next_field(struct slice *event, const char *name, struct slice *value);
/* An event's data lines, joined by line feeds. Borrows if there is only one. */
struct slice sse_data(struct arena *arena, struct slice event);
