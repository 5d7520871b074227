#include "redact/tree.h"
#include "tests/redact/redacting.h"

struct redacted {
    struct message *m;
    uint64_t placeholders;
};

/* Also checks that a second redaction changes nothing. */
static struct redacted redact_message(struct message message)
{
    struct agent_case *c = case_new();
    struct message *m = list_push(&c->arena, &c->turns)->response = message_copy(&c->arena, &message);
    uint64_t placeholders = redact_counting(c, "opaque_replaced");
    struct redacted outcome = {message_copy(test_arena(), m), placeholders};
    uint64_t again = redact_counting(c, "opaque_replaced");
    struct slice second = arena_copy(test_arena(), m->body);
    case_free(c);
    assert_int_equal(again, 0);
    if (!slice_equal(second, outcome.m->body))
        fail_msg("%.*s then became %.*s", FMT(outcome.m->body), FMT(second));
    assert_int_equal(outcome.m->omitted.len, 0);
    return outcome;
}

static struct redacted redact_body(const char *type, struct slice body)
{
    struct message m = {.body = body};
    message_add_header(test_arena(), &m, S("content-type"), slice_of(type));
    return redact_message(m);
}

static void assert_kept(struct slice text, const char *words)
{
    for (struct slice rest = slice_of(words); rest.len;) {
        struct slice word = slice_cut(&rest, '|');
        if (!slice_contains(text, word))
            fail_msg("%.*s is missing from %.*s", FMT(word), FMT(text));
    }
}

TEST(names_in_a_container_give_roles)
{
    static const struct {
        const char *type, *body, *gone, *kept;
    } rows[] = {
        {"text/xml", "<s:Body><c:LastName>Zqorvan</c:LastName><Sku>Blorp</Sku></s:Body>", "Zqorvan",
         "<c:LastName>|</c:LastName><Sku>Blorp</Sku></s:Body>"},
        {"text/xml", "<row><name>zqorvan</name><email>a@b.test</email></row>", "zqorvan|a@b.test", "</name>"},
        {"text/xml", "<p surname='Zq&#111;rvan'/><password><![CDATA[hunter&2]]></password>", "Zq|rvan|hunter",
         "<p surname='|<![CDATA[|]]></password>"},
        {"text/html", "<input value=\"zqorvan\" name=\"last_name\"><input type=password value=hunter22>",
         "zqorvan|hunter22", "name=\"last_name\">"},
        {"text/html", "<a href=\"tel:5550142\">call</a> <a href='mailto:zq%40corp.test?subject=Hi'>write</a>",
         "5550142|corp.test", "href=\"tel:|'mailto:|?subject=Hi'"},
        {"text/html", "<p>mail zqor<b>van@co</b>rp.test&nbsp;now</p>", "zqor|van@|rp.test",
         "<b>|</b>|now</p>"},
        {"text/html", "<surname>Zqorvan</surname><p><b>Guest</b>Zqorvan<i>x</i></p> <Zqorvan> hi", "Zqorvan",
         "hi"},
        {"text/html", "<surname>Li</surname><ul><li>one</li></ul>", ">Li<", "<ul><li>one</li></ul>"},
        {"text/csv", "sku;Last Name\r\nBlorp;\"Zqorvan\"\r\n\r\nodd\r\n", "Zqorvan",
         "sku;Last Name\r\nBlorp;\""},
        {"text/plain", "| name | email |\n|---|---|\n| zqorvan | a@b.test |\n", "zqorvan", "name|---"},
        {"text/plain", "Surname, please\nand then, go", "", "Surname, please\nand then, go"},
        {"text/plain",
         "MIME-Version: 1.0\nFrom: Zqorvan Blyx <a@b.test>\nSubject: =?utf-8?q?zq=40co?=\n"
         " =?utf-8?q?rp.test?=\n\nBye, Zqorvan",
         "Zqorvan|Blyx|rp.test", "Subject: =?utf-8?|\n\nBye, "},
        {"application/x-www-form-urlencoded", "surname=Zq%F6rvan&note=caf%E9+for+Zq%F6rvan", "Zq|rvan",
         "caf%E9+for+"},
        {"application/json; charset=ISO-8859-1", "{\"surname\":\"Zq\xF6rvan\",\"a\":\"caf\xE9\"}", "Zq|rvan",
         "caf\xE9"},
        {"application/json; charset=Shift_JIS", "{\"surname\":\"\x8E\x52\x93\x63\",\"a\":\"\x95\x5C\"}",
         "\x8E\x52\x93\x63", "\"a\":\"\x95\x5C\"}"},
        {"text/xml",
         "<?xml version='1.0' encoding='TIS-620'?><a><surname>\xCA\xC1\xAA\xD2\xC2</surname>\xA1</a>",
         "\xCA\xC1\xAA", "</surname>\xA1</a>"},
        {"application/json", "{\"zq@corp.test\":1,\"phone\":4155550142}", "corp.test|5550142",
         ":1,\"phone\":"},
        {"text/event-stream",
         "data: {\"content\":\"mail zqor\"}\n\ndata: {\"content\":\"van@co\"}\n\n"
         "data: {\"content\":\"rp.test\"}\n\n",
         "zqor|van@|rp.test", "mail "},
        {"text/event-stream",
         "data: {\"token\":\"mail\"}\n\ndata: {\"token\":\" zqor\"}\n\n"
         "data: {\"token\":\"van@corp.test\"}\n\n",
         "zqor|van@", "\"mail\""},
        {"text/event-stream", "data: {\"token\":\"k8Jq2LmZx9Pw4RtY\"}\n\n", "k8Jq2LmZx9Pw4RtY", "token"},
        {"text/event-stream", "data: mail zqor\n\ndata: van@co\n\ndata: rp.test\n\ndata: [DONE]\n\n",
         "zqor|van@|rp.test", "data: mail |\n\ndata: [DONE]\n\n"},
        {"text/event-stream",
         "data: {\"surname\":\"Zqorvan\",\"text\":\"I have asked Zqorvan\"}\n\n"
         "data: {\"text\":\"thanks for waiting\"}\n\n",
         "Zqorvan", "\"thanks for waiting\""},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct slice body = redact_body(rows[i].type, slice_of(rows[i].body)).m->body;
        assert_gone(body, rows[i].gone);
        assert_kept(body, rows[i].kept);
    }
}

TEST(multipart_keeps_its_frame)
{
    struct redacted got = redact_body(
        "multipart/form-data; boundary=\"b 1\"",
        S("preamble\r\n--b 1\r\nContent-Disposition: form-data; name=\"surname\"\r\n\r\nZqorvan\r\n"
          "--b 1\r\nContent-Disposition: form-data; name=f; "
          "filename=\"Zqorvan.png\"\r\n\r\n\x89PNG\r\n\0pixels\r\n"
          "--b 1\r\nContent-Type: application/octet-stream\r\n\r\n\0\1bytes\r\n"
          "--b 1\r\nContent-Type: multipart/mixed; "
          "boundary=in\r\n\r\n--in\r\n\r\n{\"cvv\":\"9731\"}\r\n--in--\r\n"
          "--b 1--\r\n"));
    assert_gone(got.m->body, "Zqorvan|pixels|bytes|9731");
    assert_kept(got.m->body, "preamble\r\n--b 1\r\n|.png\"\r\n\r\n\x89PNG|IEND|\"}\r\n--in--\r\n--b 1--\r\n");
    assert_int_equal(got.placeholders, 2);
}

TEST(headers_may_be_latin1)
{
    struct message m = {.body = S("{\"surname\":\"Zq\xC3\xB6rvan\"}")};
    message_add_header(test_arena(), &m, S("x-note"), S("caf\xE9 for Zq\xF6rvan"));
    struct slice note = message_header(redact_message(m).m, "x-note");
    assert_gone(note, "Zq|rvan");
    assert_kept(note, "caf\xE9 for ");
}

#define SOUND "AAABAAIA//8DAP7/BAD9/wUA/P8GAPv/BwD6/wgA+f8JAPj/CgD3/wsA9v8MAPX/"

TEST(media_becomes_placeholders)
{
    static const char *const bodies[] = {
        "{\"image_url\":{\"url\":\"data:image/x-odd;base64," SOUND "\"}}",
        "{\"source\":{\"type\":\"base64\",\"data\":\"" SOUND "\"}}",
        "{\"inlineData\":{\"mimeType\":\"audio/L16\",\"data\":\"" SOUND "\"}}",
        "{\"type\":\"input_audio_buffer.append\",\"audio\":\"" SOUND "\"}",
        "data: {\"delta\":\"" SOUND "\",\"type\":\"response.output_audio.delta\"}\n\n",
        "{\"photo\":\"\\/9j\\/4AAQ" SOUND "\"}",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        struct redacted got = redact_body("", slice_of(bodies[i]));
        assert_gone(got.m->body, "BAD9");
        assert_int_equal(got.placeholders, 1);
    }
    assert_int_equal(redact_body("application/pdf", S("%PDF-1.4 all in ASCII")).placeholders, 1);
    assert_int_equal(redact_body("audio/pcm", S("\1\0\2\0")).placeholders, 1);
    assert_int_equal(redact_body("image/svg+xml", S("<svg></svg>")).placeholders, 0);
}

TEST(sealed_state_stays)
{
    struct slice body = S("{\"signature\":\"" SOUND "+4111111111111111/AA" SOUND "\"}");
    assert_kept(redact_body("application/json", body).m->body, SOUND "+4111111111111111/AA" SOUND);
}

static uint64_t work_for(const char *start, const char *unit, size_t repeats)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, slice_of(start));
    for (size_t i = 0; i < repeats; i++)
        buffer_printf(&text, "%s%zu", unit, i % 10);
    AUTO_CASE struct agent_case *c = case_new();
    struct key key = {0};
    struct counter counts[KIND_COUNT] = {0};
    struct knowledge k = {.arena = &c->arena, .key = &key, .c = c, .counts = counts};
    struct tree tree = {&k, &c->arena};
    knowledge_open(&k);
    tree_read(&tree, buffer_slice(&text), ROLE_TEXT);
    tree_free(&tree);
    knowledge_close(&k);
    assert_true(tree.bytes_read <= (MAX_NESTING + 1) * text.len);
    return tree.bytes_read;
}

TEST(work_grows_as_the_input_does)
{
    static const char *const shapes[][2] = {
        {"<a/>", "<b><i>x"},
        {"<a/>", "<a x=\"'"},
        {"<a/>", "<![CDATA[<a/>"},
        {"<a/>", "<a>{\"a\":["},
        {"&", "amp;amp;"},
        {"", "=?utf-8?q?=3D=3F"},
        {"", "data:;base64,"},
        {"", "Vm0wd2QyUXlVWGxW/"},
        {"phone,a\n", "\"\"\"phone,a\n"},
        {"", "--b\nContent-Type: a\n\n--c"},
        {"", "\nMIME-Version: 1\n\nMessage-Id: "},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        assert_in_range(work_for(shapes[i][0], shapes[i][1], 4000), 1,
                        5 * work_for(shapes[i][0], shapes[i][1], 1000));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_in_a_container_give_roles),
        cmocka_unit_test(multipart_keeps_its_frame),
        cmocka_unit_test(headers_may_be_latin1),
        cmocka_unit_test(media_becomes_placeholders),
        cmocka_unit_test(sealed_state_stays),
        cmocka_unit_test(work_grows_as_the_input_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
