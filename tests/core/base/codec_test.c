#include "core/base/codec.h"
#include "tests/support/support.h"

typedef void encoder(struct buffer *, struct slice);
typedef bool decoder(struct buffer *, struct slice);

static struct slice encoded(encoder *encode, struct slice bytes)
{
    AUTO_BUFFER struct buffer out = {0};
    encode(&out, bytes);
    return buffer_move(&out, test_arena());
}

static struct slice decoded(decoder *decode, struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    assert_true(decode(&out, text));
    return buffer_move(&out, test_arena());
}

static void assert_refused(decoder *decode, const char *text)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, S("kept"));
    if (decode(&out, slice_of(text)))
        fail_msg("accepted %s", text);
    assert_text(buffer_slice(&out), "kept");
}

TEST(the_vectors_of_rfc_4648)
{
    const char *texts[] = {"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
    for (size_t len = 0; len < COUNT_OF(texts); len++) {
        assert_text(encoded(base64_encode, slice_head(S("foobar"), len)), texts[len]);
        assert_slice(decoded(base64_decode, slice_of(texts[len])), slice_head(S("foobar"), len));
    }
    assert_text(encoded(hex_encode, S("foobar")), "666f6f626172");
    assert_text(decoded(hex_decode, S("666F6f626172")), "foobar");
}

TEST(base64_is_read_as_tokens_and_mail_write_it)
{
    assert_text(decoded(base64_decode, S("+/+/")), "\xFB\xFF\xBF");
    assert_text(decoded(base64_decode, S("-_-_")), "\xFB\xFF\xBF");
    assert_text(decoded(base64_decode, S("Zm9vYg")), "foob");
    assert_text(decoded(base64_decode, S("Zm9v\r\nYg==\r\n")), "foob");
}

TEST(bad_text_leaves_the_output_alone)
{
    const char *base64[] = {"Z", "Zm9vY", "Zm 9v", "Zg==Zg==", "Zg===", "Zm9\xC3"};
    const char *hex[] = {"6", "666", "6g", "66g6", "0x66", "66 6"};
    for (size_t i = 0; i < COUNT_OF(base64); i++)
        assert_refused(base64_decode, base64[i]);
    for (size_t i = 0; i < COUNT_OF(hex); i++)
        assert_refused(hex_decode, hex[i]);
}

TEST(any_bytes_survive_a_round_trip)
{
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        struct slice bytes = test_random_text(&seed, TEST_ANY_BYTE, 300);
        assert_slice(decoded(base64_decode, encoded(base64_encode, bytes)), bytes);
        assert_slice(decoded(hex_decode, encoded(hex_encode, bytes)), bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_vectors_of_rfc_4648),
        cmocka_unit_test(base64_is_read_as_tokens_and_mail_write_it),
        cmocka_unit_test(bad_text_leaves_the_output_alone),
        cmocka_unit_test(any_bytes_survive_a_round_trip),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
