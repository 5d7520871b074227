#include "core/base/codec.h"
#include "core/base/key.h"
#include "tests/support/support.h"

static struct slice hashed(const char *secret, const char *purpose, const char *value)
{
    struct key key;
    uint8_t hash[KEY_BYTES];
    key_from_secret(&key, slice_of(secret));
    key_hash(&key, purpose, slice_of(value), hash);
    AUTO_BUFFER struct buffer hex = {0};
    hex_encode(&hex, slice_at(hash, sizeof(hash)));
    return buffer_move(&hex, test_arena());
}

/* Stored fixtures depend on this derivation. The expected values come from Python's hmac module. */
TEST(the_derivation_never_changes)
{
    struct key key;
    key_from_secret(&key, S("open sesame"));
    assert_string_equal(key.id, "3f10df4eccb12b67");
    assert_text(hashed("open sesame", "case", "conv-1"),
                "10aa4068fbd866808ac1629a266e30c0d42383ae55d421621e563f183e5a2faa");
}

TEST(secret_purpose_and_value_all_count)
{
    struct slice hash = hashed("one", "ab", "c");
    assert_false(slice_equal(hash, hashed("two", "ab", "c")));
    assert_false(slice_equal(hash, hashed("one", "ax", "c")));
    assert_false(slice_equal(hash, hashed("one", "ab", "x")));
    assert_false(slice_equal(hash, hashed("one", "a", "bc")));
}

TEST(wiping_leaves_nothing)
{
    struct key key, zeroed = {0};
    key_from_secret(&key, S("open sesame"));
    key_wipe(&key);
    assert_memory_equal(&key, &zeroed, sizeof(key));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_derivation_never_changes),
        cmocka_unit_test(secret_purpose_and_value_all_count),
        cmocka_unit_test(wiping_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
