/* A key log gives the same secrets when it is first read half written, as a followed one may be. */
#include "capture/tls/secrets.h"
#include "tests/support/fuzz.h"

static void assert_holds_all(struct secrets *secrets, struct slice text, const struct secrets *whole)
{
    size_t cursor = 0;
    for (const struct map_entry *e; (e = map_next(&whole->sessions, &cursor));) {
        for (enum secret_kind kind = 0; kind < SECRET_KINDS; kind++) {
            for (size_t len = 32; len <= MAX_SECRET_BYTES; len += 16) {
                struct secrets view = *whole;
                const uint8_t *random = (const uint8_t *)e->key.ptr;
                const struct secret *expected = secrets_find(&view, random, kind, len);
                const struct secret *found = secrets_find(secrets, random, kind, len);
                assert(!expected || (found && memcmp(found->bytes, expected->bytes, len) == 0));
                assert(!expected || text.len > 2 * (RANDOM_BYTES + len));
            }
        }
    }
}

static bool holds_secret(struct slice line)
{
    struct secrets secrets = {0};
    size_t added = secrets_add(&secrets, line);
    secrets_free(&secrets);
    return added > 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice text = slice_at(data, size);
    struct secrets whole = {0}, followed = {0};
    size_t added = secrets_add(&whole, text);
    assert(whole.sessions.count <= added && !added == !whole.sessions.count);

    struct slice written = slice_head(text, size / 2);
    size_t line_end = slice_find_last_byte(written, '\n');
    secrets_add(&followed, written);
    struct slice rest = slice_from(text, line_end == NOT_FOUND ? 0 : line_end + 1);
    secrets_add(&followed, rest);
    /* Half a line can pass for a short secret. If the other half is rubbish, nothing corrects that. */
    struct slice half = slice_head(rest, size / 2 - (size - rest.len));
    if (!holds_secret(half) || holds_secret(slice_cut_line(&rest)))
        assert_holds_all(&followed, text, &whole);

    secrets_free(&whole);
    secrets_free(&followed);
    return 0;
}
