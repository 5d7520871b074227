/* The input is taken in turn for a stream's URL, a credential's file, a message, and a file of the spool. */
#include "tests/support/fuzz.h"

#include "core/store/nats/credentials.h"
#include "core/store/nats/entry.h"

#include <zstd.h>

static void check_url(struct slice text)
{
    AUTO_ARENA struct arena arena = {0};
    struct stream_address address, again;
    struct error err;
    if (!stream_address_parse(&address, &arena, arena_copy(&arena, text).ptr, &err))
        return;
    assert(!strchr(address.url, '@') && !strpbrk(address.name, ".*> \r\n") && !strchr(address.host, '/'));
    assert(stream_address_parse(&again, &arena, address.url, &err) && !again.user);
    assert(strcmp(again.server, address.server) == 0 && strcmp(again.name, address.name) == 0);
}

static void check_identity(struct slice text)
{
    struct identity_file identity;
    identity_file_read(&identity, text);
    assert(!identity.seed[0] ||
           (identity.public_nkey[0] == 'U' && slice_contains(text, slice_of(identity.seed))));
}

static void check_message(struct slice frame)
{
    AUTO_ARENA struct arena arena = {0};
    struct parcel_content content;
    struct error err;
    bool is_read = parcel_read(&content, &arena, frame, &err);
    assert(!content.c || (is_read && content.c->redacted));
    case_free(content.c);
}

static void check_text_of_message(struct slice text)
{
    AUTO_BUFFER struct buffer frame = {0};
    size_t room = ZSTD_compressBound(text.len);
    frame.len = ZSTD_compress(buffer_reserve(&frame, room), room, text.ptr, text.len, 1);
    check_message(buffer_slice(&frame));
}

/* Whatever comes before it, an entry is found. */
static void check_spool(struct slice text)
{
    AUTO_BUFFER struct buffer file = {0};
    buffer_add(&file, text);
    entry_write(&file, (struct outgoing){.is_case = true, .frame = text});
    struct entry entry = {0};
    for (struct slice rest = buffer_slice(&file); rest.len; rest = slice_from(rest, entry.len)) {
        entry = entry_read(rest);
        assert(entry.len > 0 && entry.len <= rest.len);
    }
    assert(entry.is_intact && !entry.is_sent && slice_equal(entry.message.frame, text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice text = slice_at(data, size);
    check_url(text);
    check_identity(text);
    assert(!slice_contains(nats_header(text, HEADER_ID), S("\n")));
    check_message(text);
    check_text_of_message(text);
    check_spool(text);
    return 0;
}
