/* Any bytes are a mail whose transcript is JSON, and to which a date adds nothing. */
#include "core/wire/mail.h"

#include "core/base/json.h"
#include "tests/support/fuzz.h"

static struct slice transcribe(struct arena *arena, struct slice head, struct slice rest)
{
    AUTO_BUFFER struct buffer raw = {0};
    buffer_add(&raw, head);
    buffer_add(&raw, rest);
    struct mail mail = mail_read(arena, buffer_slice(&raw));
    return mail_transcribe(arena, &mail);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice transcript = transcribe(&arena, S("X: 1\r\n"), slice_at(data, size));
    assert(json_is(json_parse(&arena, transcript, NULL), JSON_OBJECT));
    assert(slice_equal(transcript, transcribe(&arena, S("Date: 1\r\nX: 1\r\n"), slice_at(data, size))));
    return 0;
}
