/*
 * Any file is read to its end. If it passes as sealed, its seal and index agree with its cases. If it passes
 * as signed, even after it was sealed again, the signature in its tail is of all the bytes before that.
 */
#include "tests/support/fuzz.h"

#include "cli/audit.h"
#include "cli/case_text.h"
#include "core/store/io.h"
#include "core/store/signature.h"
#include "tests/core/store/pieces.h"

#include <openssl/sha.h>
#include <sys/mman.h>

enum { SIGNATURE_FRAME_BYTES = 108, SIGNED_TAIL_BYTES = 428 };

static void check_shown_safely(const struct agent_case *c, bool full)
{
    AUTO_FREE char *text = NULL;
    size_t len;
    FILE *to = open_memstream(&text, &len);
    print_case(to, c, full);
    fclose(to);
    for (size_t i = 0; i < len; i++)
        assert((uint8_t)text[i] >= ' ' || text[i] == '\n');
}

static bool can_select(const char *path, struct slice id)
{
    struct error err;
    AUTO_STORE_READER struct store_reader *r = store_open(path, &err);
    return store_select(r, id, &err);
}

static void check_audit(const struct store_reader *r, struct slice file)
{
    AUTO_ARENA struct arena arena = {0};
    struct audit audit = audit_file(&arena, r, (slice_list){0});
    if (!audit.passes)
        return;
    uint8_t hash[HASH_BYTES];
    SHA256((const uint8_t *)file.ptr, file.len, hash);
    assert(slice_equal(store_digest(r), slice_at(hash, sizeof(hash))));
    if (audit.signer.len == 0)
        return;
    assert(file.len >= SIGNED_TAIL_BYTES);
    size_t tail = file.len - SIGNED_TAIL_BYTES;
    SHA256((const uint8_t *)file.ptr, tail, hash);
    struct signature signature;
    assert(signature_parse(slice_at(file.ptr + tail, SIGNATURE_FRAME_BYTES), &signature) &&
           signature_holds(&signature, hash));
}

/* Whoever seals a file again can make its index and its count lie. */
static void check_file(struct slice file, bool was_sealed_again)
{
    AUTO_CLOSE int fd = memfd_create("fixture", MFD_CLOEXEC);
    bool written = write_all(fd, file);
    assert(written);
    char path[32];
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    struct error err;
    AUTO_STORE_READER struct store_reader *r = store_open(path, &err);
    if (!r)
        return;
    bool all_found = true;
    for (struct agent_case *c; (c = store_next(r)); case_free(c)) {
        check_shown_safely(c, file.len % 2);
        if (store_tally(r)->cases <= 2)
            all_found &= can_select(path, c->id);
    }
    check_audit(r, file);
    if (!was_sealed_again && store_intact(r, &err)) {
        assert(all_found);
        assert(store_case_count(r) == 0 || store_case_count(r) == store_tally(r)->cases);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    check_file(slice_at(data, size), false);
    /* No mutation gets past the hashes by itself. */
    check_file(sealed_again(&arena, pieces_of(&arena, slice_at(data, size))), true);
    return 0;
}
