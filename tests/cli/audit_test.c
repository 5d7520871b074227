/* Every small change to a small run, signed and unsigned. */
#include "tests/core/store/scratch.h"

#include "cli/audit.h"
#include "tests/core/store/pieces.h"

#include <openssl/evp.h>

#define EMPTY_SKIPPABLE_FRAME S("\x50\x2a\x4d\x18\0\0\0\0")
#define EMPTY_ZSTD_FRAME S("\x28\xb5\x2f\xfd\x20\0\x01\0\0")

enum { MAGIC_BYTES = 4, SIGNED_TAIL_PIECES = 2 };

struct sample {
    struct slice file;
    slice_list pieces, signer; /* no signer if it is unsigned */
};

/* `key_byte` makes up the private key, or is 0 for none. */
static struct sample sample(const char *ids, uint8_t key_byte)
{
    uint8_t raw[32];
    size_t len = sizeof(raw);
    memset(raw, key_byte, len);
    struct sample s = {0};
    EVP_PKEY *key = key_byte ? EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, raw, len) : NULL;
    if (key && EVP_PKEY_get_raw_public_key(key, raw, &len))
        *list_push(test_arena(), &s.signer) = arena_copy(test_arena(), slice_at(raw, len));
    struct error err;
    struct store_writer *w = store_create(
        &(struct store_target){"sample", .force = true, .redacted = true, .signing_key = key}, &err);
    EVP_PKEY_free(key);
    append_cases(w, ids);
    assert_true(store_close(w, &err));
    s.file = file_content("sample");
    s.pieces = pieces_of(test_arena(), s.file);
    return s;
}

static struct audit audit_of(struct slice file, slice_list trusted)
{
    put_file("f", file);
    struct error err;
    AUTO_STORE_READER struct store_reader *r = store_open("f", &err);
    if (!r)
        return (struct audit){.state = "refused", .reason = ""};
    read_ids(r);
    return audit_file(test_arena(), r, trusted);
}

static void assert_fails(struct slice file, slice_list trusted, const char *reason)
{
    struct audit audit = audit_of(file, trusted);
    assert_false(audit.passes);
    assert_int_equal(audit.signer.len, 0);
    assert_mentions(audit.reason, reason);
}

static struct slice joined(slice_list parts)
{
    AUTO_BUFFER struct buffer all = {0};
    EACH (part, parts)
        buffer_add(&all, *part);
    return buffer_move(&all, test_arena());
}

static struct slice both(struct slice first, struct slice second)
{
    return joined((slice_list){.items = (struct slice[]){first, second}, .count = 2});
}

/* With `removed` pieces from `at` on replaced by `added`, unless that is empty. */
static slice_list spliced(slice_list pieces, size_t at, size_t removed, struct slice added)
{
    slice_list result = {0};
    for (size_t i = 0; i <= pieces.count; i++) {
        if (i == at && added.len)
            *list_push(test_arena(), &result) = added;
        if (i < pieces.count && (i < at || i >= at + removed))
            *list_push(test_arena(), &result) = pieces.items[i];
    }
    return result;
}

static struct slice flipped(struct slice bytes, size_t at)
{
    struct slice copy = arena_copy(test_arena(), bytes);
    ((uint8_t *)copy.ptr)[at] ^= (uint8_t)(1U << at % 7);
    return copy;
}

TEST(a_changed_byte_is_found_and_never_taken_for_a_crash)
{
    for (uint8_t key = 0; key < 2; key++) {
        struct sample s = sample("a | b", key);
        assert_true(audit_of(s.file, s.signer).passes);
        for (size_t at = 0; at < s.file.len; at++) {
            struct audit audit = audit_of(flipped(s.file, at), (slice_list){0});
            if (strcmp(audit.state, "damaged") != 0 || strstr(audit.reason, "cut"))
                fail_msg("byte %zu of %zu: %s: %s", at, s.file.len, audit.state, audit.reason);
        }
    }
}

TEST(a_cut_is_called_one_wherever_it_falls)
{
    for (uint8_t key = 0; key < 2; key++) {
        struct sample s = sample("a | b", key);
        size_t header_len = s.pieces.items[0].len - LINK_BYTES;
        /* The header alone is also what the zstd program would write. */
        for (size_t len = 0; len < s.file.len; len++)
            assert_fails(slice_head(s.file, len), (slice_list){0},
                         len < MAGIC_BYTES   ? ""
                         : len == header_len ? "no hash chain"
                                             : "it is truncated");
    }
}

typedef void judge(const struct sample *s, slice_list changed);

static void try_every_move(const struct sample *s, slice_list foreign, judge *check)
{
    for (size_t at = 0; at <= s->pieces.count; at++) {
        check(s, spliced(s->pieces, at, 1, S("")));
        for (size_t other = 0; other < s->pieces.count; other++) {
            for (size_t removed = 0; removed < 2; removed++) {
                check(s, spliced(s->pieces, at, removed, s->pieces.items[other]));
                check(s, spliced(s->pieces, at, removed, foreign.items[other]));
            }
            if (other < at && at < s->pieces.count)
                check(s, spliced(spliced(s->pieces, at, 1, s->pieces.items[other]), other, 1,
                                 s->pieces.items[at]));
        }
    }
}

static void passes_only_unchanged(const struct sample *s, slice_list changed)
{
    struct slice file = joined(changed);
    assert_int_equal(audit_of(file, (slice_list){0}).passes, slice_equal(file, s->file));
}

TEST(a_frame_removed_repeated_swapped_or_borrowed_is_found)
{
    for (uint8_t key = 0; key < 2; key++) {
        struct sample s = sample("a | b | c", key);
        try_every_move(&s, sample("a | x | c", key).pieces, passes_only_unchanged);
        assert_fails(joined(spliced(s.pieces, 2, 1, S(""))), s.signer, "ends in a seal");
        assert_fails(slice_head(joined(spliced(s.pieces, 1, 1, S(""))), s.file.len - 500), s.signer,
                     "changed as well");
    }
}

TEST(nothing_can_be_put_before_between_or_after_the_frames)
{
    const struct slice extras[] = {S("\n"), S("\0\0\0\0\0"), S("\x28"), EMPTY_SKIPPABLE_FRAME,
                                   EMPTY_ZSTD_FRAME};
    struct sample s = sample("a | b", 0);
    for (size_t i = 0; i < COUNT_OF(extras); i++)
        for (size_t at = 0; at <= s.pieces.count; at++)
            assert_fails(joined(spliced(s.pieces, at, 0, extras[i])), s.signer, "");
    assert_fails(both(s.file, S("\n")), s.signer, "not as it was written");
}

static void is_trusted_only_unchanged(const struct sample *s, slice_list changed)
{
    struct slice file = sealed_again(test_arena(), changed);
    assert_int_equal(audit_of(file, s->signer).passes, slice_equal(file, s->file));
}

TEST(no_edit_that_is_sealed_again_keeps_its_signature)
{
    struct sample s = sample("a | b", 1);
    assert_true(slice_equal(sealed_again(test_arena(), s.pieces), s.file));
    try_every_move(&s, sample("x | y", 1).pieces, is_trusted_only_unchanged);
    /* The index, the signature, and the counts in their links. */
    for (size_t i = s.pieces.count - SIGNED_TAIL_PIECES - 1; i < s.pieces.count; i++)
        for (size_t at = 0; at < s.pieces.items[i].len - LINK_BYTES + 40; at++)
            is_trusted_only_unchanged(&s, spliced(s.pieces, i, 1, flipped(s.pieces.items[i], at)));
    assert_fails(sealed_again(test_arena(), spliced(s.pieces, 1, 1, S(""))), (slice_list){0}, "was changed");
}

TEST(only_one_whole_fixture_by_a_trusted_key_is_trusted)
{
    struct sample ours = sample("a", 1), theirs = sample("a", 2), plain = sample("b", 0);
    assert_fails(theirs.file, ours.signer, "which no --key names");
    assert_true(audit_of(theirs.file, spliced(ours.signer, 1, 0, joined(theirs.signer))).passes);
    assert_fails(plain.file, ours.signer, "not signed");
    slice_list stripped =
        spliced(ours.pieces, ours.pieces.count - SIGNED_TAIL_PIECES, SIGNED_TAIL_PIECES, S(""));
    assert_fails(sealed_again(test_arena(), stripped), ours.signer, "not signed");
    const struct slice joins[] = {both(ours.file, plain.file), both(plain.file, ours.file),
                                  both(ours.file, ours.file)};
    for (size_t i = 0; i < COUNT_OF(joins); i++) {
        assert_fails(joins[i], ours.signer, "joined");
        struct audit unchecked = audit_of(joins[i], (slice_list){0});
        assert_true(unchecked.passes && unchecked.signer.len == 0);
    }
}

TEST(a_signed_file_is_still_searched_through_its_index)
{
    sample("a | b | c | d", 1);
    struct error err;
    AUTO_STORE_READER struct store_reader *r = store_open("sample", &err);
    assert_int_equal(store_case_count(r), 4);
    assert_true(store_select(r, S("c"), &err) && store_intact(r, &err));
    assert_int_equal(store_tally(r)->cases, 1);
    assert_int_equal(store_digest(r).len, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_changed_byte_is_found_and_never_taken_for_a_crash),
        SCRATCH_TEST(a_cut_is_called_one_wherever_it_falls),
        SCRATCH_TEST(a_frame_removed_repeated_swapped_or_borrowed_is_found),
        SCRATCH_TEST(nothing_can_be_put_before_between_or_after_the_frames),
        SCRATCH_TEST(no_edit_that_is_sealed_again_keeps_its_signature),
        SCRATCH_TEST(only_one_whole_fixture_by_a_trusted_key_is_trusted),
        SCRATCH_TEST(a_signed_file_is_still_searched_through_its_index),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
