#include "core/wire/dialect.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct message m = {.body = slice_at(data, size)};
    if (slice_starts_with(m.body, S("data")))
        message_add_header(&arena, &m, S("content-type"), S("text/event-stream"));
    struct model_reply reply = model_reply_read(&arena, &m);
    /* No piece is taken twice. */
    size_t taken = reply.text.len;
    EACH (tool, reply.tools)
        taken += tool->arguments.len;
    assert(taken <= size);
    return 0;
}
