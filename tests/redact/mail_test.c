#include "core/wire/mail.h"

#include "tests/redact/redacting.h"

#define TO "To: Zqorvan Blipt <zq@corp.test>\r\n"
#define QUOTED "Content-Transfer-Encoding: quoted-printable\r\n\r\n"

TEST(nothing_personal_is_left_in_a_mail_once_it_is_decoded)
{
    static const struct {
        const char *mail, *gone, *kept;
    } rows[] = {
        {"Subject: hi\r\n\r\nx", "dden|corp.test", "\"hi\""},
        {TO "\r\nDear Zqorvan, with no MIME at all", "Zqorvan|Blipt|zq@", "with no MIME"},
        {"To: =?utf-8?q?Zq=C3=B6r?=\r\n =?utf-8?q?van?= <a@b.test>\r\nSubject: "
         "=?utf-8?b?Zm9yIFpxw7ZydmFu?=\r\n\r\nx",
         "Zq|rvan", "\"for "},
        {TO "X_Odd.Name: 1\r\n" QUOTED "Dear Zqo=\r\nrvan, ana=40co=\r\nrp.test", "Zqorvan|ana@", "Dear"},
        {TO "Content-Transfer-Encoding: base64\r\n\r\nRGVhciBacW\r\n9ydmFu\r\n", "Zqorvan", "Dear"},
        {TO "Content-Type: text/plain; charset=iso-8859-1\r\n\r\ncaf\xE9 for Zqorvan", "Zqorvan", "café"},
        {"Subject: card 4111 1111\r\n 1111 1111 or call +44 20\r\n 7946 0958\r\n\r\nx", "4111 1111 1111|7946",
         "card 4111 "},
        {TO "Content-Disposition: attachment; filename*=utf-8''for%20Zqorvan.txt\r\n\r\nx", "Zqorvan",
         ".txt"},
        {TO "Content-Disposition: attachment;\r\n filename*0*=utf-8''for%20Zqo;\r\n "
            "filename*1*=rvan.txt\r\n\r\nx",
         "Zqorvan", ".txt"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        AUTO_CASE struct agent_case *c = case_new();
        test_add_turn(c, "{}", "{}");
        struct message *m = test_add_call(c, CALL_WRITE, "SEND smtp://mail.test/", rows[i].mail, "")->request;
        message_add_header(&c->arena, m, S("content-type"), S(MAIL_TYPE));
        message_add_header(&c->arena, m, S(MAIL_RECIPIENT), S("hïdden@corp.test"));
        assert_int_equal(redact_counting_omissions(c), 0);
        struct mail mail = mail_of_request(&c->arena, m);
        struct slice said = mail_transcribe(&c->arena, &mail);
        assert_gone(said, rows[i].gone);
        if (!slice_contains(said, slice_of(rows[i].kept)))
            fail_msg("%s is missing from %.*s", rows[i].kept, FMT(said));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_personal_is_left_in_a_mail_once_it_is_decoded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
