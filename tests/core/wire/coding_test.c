#include "core/base/codec.h"
#include "core/wire/coding.h"
#include "tests/support/support.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define REPLY "{\"mail\":\"ana@example.test\"}"

/* From Node's brotliCompressSync(): REPLY, and one zero more than MAX_BODY_BYTES. */
#define BROTLI_REPLY "0f0d807b226d61696c223a22616e61406578616d706c652e74657374227d03"
#define BROTLI_BOMB \
    "cfffff7f002400e2b14072effff9ffff0f8004401c1680eefd3fffffff01900088c302d0bdffe7ffff3f001200715800baf7ff" \
    "0000080003"

enum { GZIP = MAX_WBITS + 16, ZLIB = MAX_WBITS, RAW = -MAX_WBITS };

static struct slice deflated(struct slice text, int window)
{
    z_stream z = {.next_in = (const Bytef *)text.ptr, .avail_in = (uInt)text.len};
    assert_int_equal(deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, window, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY),
                     Z_OK);
    z.avail_out = (uInt)deflateBound(&z, text.len);
    char *coded = arena_bytes(test_arena(), z.avail_out);
    z.next_out = (Bytef *)coded;
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    deflateEnd(&z);
    return slice_at(coded, z.total_out);
}

static struct slice zstd_of(struct slice text)
{
    size_t room = ZSTD_compressBound(text.len);
    char *coded = arena_bytes(test_arena(), room);
    return slice_at(coded, ZSTD_compress(coded, room, text.ptr, text.len, 1));
}

static struct slice from_hex(const char *hex)
{
    AUTO_BUFFER struct buffer bytes = {0};
    assert_true(hex_decode(&bytes, slice_of(hex)));
    return buffer_move(&bytes, test_arena());
}

static struct slice joined(struct slice a, struct slice b)
{
    AUTO_BUFFER struct buffer both = {0};
    buffer_add(&both, a);
    buffer_add(&both, b);
    return buffer_move(&both, test_arena());
}

/* The body, or else why it is omitted. */
static struct slice decode_into(struct message m, const char *coding, struct slice coded)
{
    message_add_header(test_arena(), &m, S("Content-Encoding"), slice_of(coding));
    struct buffer sent = {0};
    buffer_add(&sent, coded);
    message_decode_body(test_arena(), &m, &sent);
    assert_false(m.omitted.len && m.body.len);
    return m.omitted.len ? m.omitted : m.body;
}

static struct slice decode(const char *coding, struct slice coded)
{
    return decode_into((struct message){0}, coding, coded);
}

TEST(known_codings_give_the_same_body_and_any_cut_omits_it)
{
    const struct {
        const char *name;
        struct slice coded;
    } forms[] = {
        {"gzip", deflated(S(REPLY), GZIP)},    {"X-GZIP", deflated(S(REPLY), GZIP)},
        {"deflate", deflated(S(REPLY), ZLIB)}, {"deflate", deflated(S(REPLY), RAW)},
        {"br", from_hex(BROTLI_REPLY)},        {"zstd", zstd_of(S(REPLY))},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_text(decode(forms[i].name, forms[i].coded), REPLY);
        assert_text(decode(forms[i].name, joined(forms[i].coded, S("more"))), OMITTED_CODING);
        for (size_t len = 1; len < forms[i].coded.len; len++)
            assert_text(decode(forms[i].name, slice_head(forms[i].coded, len)), OMITTED_CODING);
    }
}

TEST(an_unknown_or_false_coding_omits_the_body)
{
    assert_text(decode("compress", S(REPLY)), OMITTED_CODING);
    assert_text(decode("gzip", S(REPLY)), OMITTED_CODING);
    assert_text(decode("identity", S(REPLY)), REPLY);
    assert_text(decode("compress", S("")), "");
}

TEST(members_and_frames_are_joined)
{
    assert_text(decode("gzip", joined(deflated(S("a"), GZIP), deflated(S("b"), GZIP))), "ab");
    assert_text(decode("gzip", joined(deflated(S("a"), GZIP), S("\0\r\n"))), "a");
    assert_text(decode("zstd", joined(zstd_of(S("a")), zstd_of(S("b")))), "ab");
}

TEST(stacked_codings_are_undone_last_first)
{
    struct slice coded = deflated(zstd_of(from_hex(BROTLI_REPLY)), GZIP);
    assert_text(decode("br, zstd,gzip", coded), REPLY);
    struct message m = {0};
    message_add_header(test_arena(), &m, S("Transfer-Encoding"), S("gzip, chunked"));
    assert_text(decode_into(m, "br, zstd", coded), REPLY);
    assert_text(decode("br,zstd,gzip,zstd,zstd", zstd_of(zstd_of(coded))), OMITTED_CODING);
}

TEST(an_unfinished_body_keeps_what_had_come)
{
    struct message open = {.unfinished = true};
    struct slice gzip = deflated(S(REPLY), GZIP), brotli = from_hex(BROTLI_REPLY);
    assert_text(decode_into(open, "gzip", slice_head(gzip, gzip.len - 8)), REPLY);
    assert_text(decode_into(open, "br", slice_head(brotli, 10)), "{\"mail\"");
}

TEST(output_may_reach_the_limit_but_not_pass_it)
{
    AUTO_FREE char *zeros = must_alloc(MAX_BODY_BYTES + 1);
    struct slice too_many = slice_at(zeros, MAX_BODY_BYTES + 1);
    assert_text(decode("gzip", deflated(too_many, GZIP)), OMITTED_TOO_LARGE);
    assert_text(decode("zstd", zstd_of(too_many)), OMITTED_TOO_LARGE);
    assert_text(decode("br", from_hex(BROTLI_BOMB)), OMITTED_TOO_LARGE);
    assert_int_equal(decode("zstd", zstd_of(slice_from(too_many, 1))).len, MAX_BODY_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_codings_give_the_same_body_and_any_cut_omits_it),
        cmocka_unit_test(an_unknown_or_false_coding_omits_the_body),
        cmocka_unit_test(members_and_frames_are_joined),
        cmocka_unit_test(stacked_codings_are_undone_last_first),
        cmocka_unit_test(an_unfinished_body_keeps_what_had_come),
        cmocka_unit_test(output_may_reach_the_limit_but_not_pass_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
