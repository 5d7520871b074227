#include "core/base/json.h"
#include "core/base/utf8.h"
#include "core/wire/url.h"
#include "tests/support/support.h"

#include <regex.h>

static bool parses(struct slice text)
{
    AUTO_ARENA struct arena arena = {0};
    return json_parse(&arena, text, NULL) != NULL;
}

static const struct json *parsed(const char *text)
{
    struct error err;
    const struct json *root = json_parse(test_arena(), slice_of(text), &err);
    if (!root)
        fail_msg("%s: %s", text, err.cause);
    return root;
}

static struct slice text_of(const struct json *value)
{
    return json_text(test_arena(), value);
}

static struct slice written(struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    json_write_string(&out, text);
    return buffer_move(&out, test_arena());
}

/* One document a line, percent-encoded where it is not printable. */
static void assert_each_line(const char *path, bool accepted)
{
    for (struct slice rest = test_file(path); rest.len;) {
        struct slice line = slice_cut_line(&rest);
        if (parses(url_decode(test_arena(), line, URL_PATH)) != accepted)
            fail_msg("%s: %.*s", path, FMT(line));
    }
}

TEST(the_edge_cases_of_rfc_8259)
{
    assert_each_line("core/base/json/accepted.txt", true);
    assert_each_line("core/base/json/refused.txt", false);
}

TEST(every_short_number_follows_the_grammar)
{
    regex_t grammar;
    assert_int_equal(
        regcomp(&grammar, "^-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][+-]?[0-9]+)?$", REG_EXTENDED | REG_NOSUB), 0);
    static const char symbols[] = "01-+.eE";
    for (size_t n = 1; n <= 19607; n++) { /* all texts of up to five symbols */
        char text[6] = {0};
        for (size_t rest = n, len = 0; rest; rest = (rest - 1) / 7)
            text[len++] = symbols[(rest - 1) % 7];
        if (parses(slice_of(text)) != (regexec(&grammar, text, 0, NULL, 0) == 0))
            fail_msg("%s", text);
    }
    regfree(&grammar);
}

TEST(a_document_cut_anywhere_is_refused)
{
    struct slice whole = S("{\"a\": [1.5e3, true, null, \"\\ud83d\\ude42\\n\"], \"b\": {}}");
    for (size_t len = 0; len <= whole.len; len++)
        assert_int_equal(parses(slice_head(whole, len)), len == whole.len);
}

TEST(values_keep_their_bytes_and_repeated_keys)
{
    const char *text = " {\"n\": 1.50, \"big\": 9007199254740993, \"n\": [ 1e2 ] } ";
    const struct json *root = parsed(text);
    assert_int_equal(root->count, 3);
    assert_ptr_equal(root->raw.ptr, text + 1);
    assert_slice(root->raw, slice_trim(slice_of(text)));
    assert_text(json_get(root, "n")->raw, "1.50");
    assert_text(text_of(json_get(root, "big")), "9007199254740993");
    assert_text(root->first->next->next->raw, "[ 1e2 ]");
}

TEST(paths_follow_keys_and_indexes)
{
    const struct json *root = parsed("{\"choices\":[{},{\"\\u006dessage\":\"hi\",\"0\":true}]}");
    assert_text(text_of(json_path(root, "choices.1.message")), "hi");
    assert_true(json_is(json_path(root, "choices.1.0"), JSON_TRUE));
    assert_ptr_equal(json_path(root, ""), root);
    const char *absent[] = {"choice", "Choices", "choices.2", "choices.x", "choices.1.message.0", "a.b"};
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        assert_null(json_path(root, absent[i]));
    assert_null(json_get(NULL, "a"));
    assert_null(json_get(parsed("[1]"), ""));
    assert_text(text_of(NULL), "");
    assert_text(text_of(root), "");
}

TEST(escapes_are_decoded)
{
    assert_slice(text_of(parsed("\"\\\"\\\\\\/\\b\\f\\n\\r\\t\\u0000\"")), S("\"\\/\b\f\n\r\t\0"));
    assert_text(text_of(parsed("\"\\u00F6\\u6771\\ud83d\\ude42\"")), "ö東🙂");
    assert_text(text_of(parsed("\"\\ud83d\\u0041\\ude42\"")), "\uFFFDA\uFFFD");
}

TEST(integers_are_whole_and_fit)
{
    int64_t number;
    assert_true(json_to_int(parsed("9223372036854775807"), &number) && number == INT64_MAX);
    assert_true(json_to_int(parsed("-9223372036854775808"), &number) && number == INT64_MIN);
    assert_true(json_to_int(parsed("-40"), &number) && number == -40);
    const char *refused[] = {"9223372036854775808", "-9223372036854775809", "1.5", "1e2", "\"1\"", "null"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(json_to_int(parsed(refused[i]), &number));
}

static void assert_error(struct slice text, const char *cause)
{
    AUTO_ARENA struct arena arena = {0};
    struct error err;
    assert_null(json_parse(&arena, text, &err));
    assert_string_equal(err.cause, cause);
}

TEST(errors_give_the_place_and_quote_nothing)
{
    assert_error(S("{\"card\" 4111}"), "bad JSON at column 9: expected a colon");
    assert_error(S("[1,\r\n 2,\r\n secret]"), "bad JSON at line 3, column 2: expected a value");
    assert_error(S("{} {}"), "bad JSON at column 4: text follows the value");
    assert_error((struct slice){0}, "bad JSON at column 1: the text ends too early");
}

TEST(depth_is_limited)
{
    char text[2 * JSON_MAX_DEPTH + 2];
    memset(text, '[', sizeof(text) / 2);
    memset(text + sizeof(text) / 2, ']', sizeof(text) / 2);
    assert_true(parses(slice_at(text + 1, sizeof(text) - 2)));
    assert_error(slice_at(text, sizeof(text)), "bad JSON at column 257: nested more than 256 deep");
}

TEST(the_number_of_values_is_limited)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i <= JSON_MAX_VALUES; i++)
        buffer_add(&text, i ? S(",0") : S("[0"));
    buffer_add_byte(&text, ']');
    assert_error(buffer_slice(&text), "bad JSON at column 8000002: more than 4 million values");
}

TEST(the_vector_scan_stops_where_a_plain_loop_would)
{
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        for (size_t at = 0; at < 40; at++) {
            char text[40];
            memset(text, 'a', sizeof(text));
            text[at] = (char)byte;
            bool special = byte < ' ' || byte == '"' || byte == '\\';
            assert_int_equal(json_plain_span(slice_at(text, sizeof(text))), special ? at : sizeof(text));
        }
    }
}

TEST(writing_escapes_little_and_mends_bad_utf8)
{
    assert_text(written(S("ö/\"\\\n\x1B\0")), "\"ö/\\\"\\\\\\n\\u001b\\u0000\"");
    assert_text(written(S("\xFFö\"\xE6")), "\"\uFFFDö\\\"\uFFFD\"");
}

TEST(commas_go_where_they_are_due)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_byte(&out, '{');
    json_write_key(&out, "a");
    json_write_comma(&out);
    buffer_add_byte(&out, '[');
    for (int i = 0; i < 2; i++) {
        json_write_comma(&out);
        json_write_string(&out, S("{"));
    }
    buffer_add_byte(&out, ']');
    json_write_key(&out, "b");
    assert_text(buffer_slice(&out), "{\"a\":[\"{\",\"{\"],\"b\":");
}

TEST(any_text_survives_being_written_and_read)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        struct slice text = test_random_text(&seed, round % 2 ? S("au0\"\\/\n\0\x7F") : TEST_ANY_BYTE, 40);
        struct slice back = text_of(parsed(written(text).ptr));
        assert_true(utf8_is_valid(back));
        assert_int_equal(slice_equal(back, text), utf8_is_valid(text));
    }
}

TEST(long_text_is_escaped_as_its_bytes_are_one_by_one)
{
    const struct slice alphabets[] = {S("an\"\\\n"), S("aaaaaaaaaaaaaaaaaaaaaaaaaan\"\\\n\t\x1F"), S("\0\1"),
                                      S("abcdefghijklmnopqrstuvwxyz \"")};
    uint64_t seed = 2;
    for (size_t round = 0; round < 4000; round++) {
        struct slice text = test_random_text(&seed, alphabets[round % 4], round < 40 ? 5000 : 70);
        AUTO_BUFFER struct buffer expected = {0};
        buffer_add_byte(&expected, '"');
        for (size_t i = 0; i < text.len; i++)
            json_escape(&expected, slice_at(text.ptr + i, 1));
        buffer_add_byte(&expected, '"');
        assert_slice(written(text), buffer_slice(&expected));
        assert_slice(text_of(parsed(written(text).ptr)), text);
    }
}

/* Returns how much of `text` is the well-formed inside of a string. */
static size_t unescape_one_by_one(struct buffer *out, struct slice text)
{
    size_t at = 0;
    for (uint32_t code_point; at < text.len;) {
        size_t len = json_read_escape(slice_from(text, at), &code_point);
        if (len)
            utf8_encode(out, code_point);
        else if (json_plain_span(slice_at(text.ptr + at, 1)))
            buffer_add_byte(out, text.ptr[at]);
        else
            break;
        at += max_size(len, 1);
    }
    return at;
}

TEST(long_strings_are_read_as_their_escapes_are_one_by_one)
{
    /* The common pieces come first, and what ends a string last. */
    static const char *const pieces[] = {"n",   "\\\\",    "\\\"",           "\\n",     "ö",  "plain text",
                                         "\\t", "\\u00f6", "\\ud83d\\ude00", "\\ud83d", "\"", "\\",
                                         "\n",  "\\u12"};
    uint64_t seed = 3;
    for (int round = 0; round < 10000; round++) {
        AUTO_ARENA struct arena arena = {0};
        AUTO_BUFFER struct buffer text = {0}, expected = {0};
        buffer_add_byte(&text, '"');
        for (size_t left = test_random(&seed, 80); left > 0; left--)
            buffer_add(&text,
                       slice_of(pieces[test_random(&seed, test_random(&seed, 10) ? 6 : COUNT_OF(pieces))]));
        buffer_add_byte(&text, '"');
        size_t end = 1 + unescape_one_by_one(&expected, slice_from(buffer_slice(&text), 1));
        struct slice exact = arena_copy(&arena, buffer_slice(&text));
        if (end + 1 == text.len && text.ptr[end] == '"')
            assert_slice(json_text(&arena, json_parse(&arena, exact, NULL)), buffer_slice(&expected));
        else
            assert_null(json_parse(&arena, exact, NULL));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_edge_cases_of_rfc_8259),
        cmocka_unit_test(every_short_number_follows_the_grammar),
        cmocka_unit_test(a_document_cut_anywhere_is_refused),
        cmocka_unit_test(values_keep_their_bytes_and_repeated_keys),
        cmocka_unit_test(paths_follow_keys_and_indexes),
        cmocka_unit_test(escapes_are_decoded),
        cmocka_unit_test(integers_are_whole_and_fit),
        cmocka_unit_test(errors_give_the_place_and_quote_nothing),
        cmocka_unit_test(depth_is_limited),
        cmocka_unit_test(the_number_of_values_is_limited),
        cmocka_unit_test(the_vector_scan_stops_where_a_plain_loop_would),
        cmocka_unit_test(writing_escapes_little_and_mends_bad_utf8),
        cmocka_unit_test(commas_go_where_they_are_due),
        cmocka_unit_test(any_text_survives_being_written_and_read),
        cmocka_unit_test(long_text_is_escaped_as_its_bytes_are_one_by_one),
        cmocka_unit_test(long_strings_are_read_as_their_escapes_are_one_by_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
