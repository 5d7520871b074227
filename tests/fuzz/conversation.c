/* Any bytes, as every kind of body and as a query: an id is within its limit, and is found again once sent
 * back. */
#include "core/case/conversation.h"
#include "core/wire/url.h"
#include "tests/support/fuzz.h"

static void check(struct arena *arena, const struct message *m)
{
    struct conversation_mark mark = conversation_find(arena, m);
    assert((mark.rank == 0) == (mark.id.len == 0));
    assert(mark.id.len <= MAX_CONVERSATION_ID_BYTES);

    AUTO_BUFFER struct buffer target = {0};
    buffer_add(&target, S("/chat?conversation_id="));
    url_encode(&target, mark.id, URL_FORM);
    struct message next_turn = {.target = buffer_slice(&target)};
    assert(slice_equal(conversation_id(arena, &next_turn), mark.id));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const types[] = {"application/json", "text/event-stream", "application/x-ndjson",
                                        "application/x-www-form-urlencoded"};
    AUTO_ARENA struct arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        struct message m = {.body = slice_at(data, size)};
        message_add_header(&arena, &m, S("content-type"), slice_of(types[i]));
        check(&arena, &m);
    }
    check(&arena, &(struct message){.target = slice_at(data, size)});
    return 0;
}
