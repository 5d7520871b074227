#include "tests/capture/traffic/tap.h"

#define HELLO "s220 mail.test ESMTP\r\n|cEHLO a\r\n|s250-hello\r\n250 PIPELINING\r\n|"
#define ENVELOPE "cMAIL FROM:<a@b.test>\r\nRCPT TO:<c@d.test>\r\nDATA\r\n|s250 a\r\n250 b\r\n354 c\r\n|"
#define MESSAGE ENVELOPE "chi\r\n.\r\n|s250 sent\r\n|"
#define SENT "/ [hi\r\n] 250 [sent]; "

static struct slice heard(const char *script)
{
    struct tap *tap = tap_new();
    struct talk talk = talk_open(40000, 1);
    talk_say(&talk, script);
    talk_close(&talk);
    tap_take(tap, &talk);
    return tap_finish(tap);
}

TEST(each_message_is_an_exchange)
{
    assert_text(heard(HELLO MESSAGE MESSAGE "cQUIT\r\n|s221 bye\r\n"), SENT SENT);
    assert_text(heard(MESSAGE), SENT);
    assert_text(heard(HELLO ENVELOPE "chi\r\n.\r\n"), "/ [hi\r\n]; ");
    assert_text(heard(HELLO "cMAIL FROM:<>\r\nRCPT TO:<c@d.test>\r\nBDAT 1\r\nhBDAT 1 LAST\r\ni|"
                            "s250 a\r\n250 b\r\n250 c\r\n451 later\r\n"),
                "/ [hi] 451 [later]; ");
}

TEST(a_session_is_read_alike_in_packets_of_one_byte)
{
    AUTO_BUFFER struct buffer script = {0};
    for (struct slice rest = S(HELLO MESSAGE), part; (part = slice_cut(&rest, '|')).len;)
        for (size_t i = 1; i < part.len; i++)
            buffer_printf(&script, "%c%c|", part.ptr[0], part.ptr[i]);
    assert_true(slice_ends_with(heard(arena_copy(test_arena(), buffer_slice(&script)).ptr), S(SENT)));
}

TEST(a_refused_envelope_is_on_record)
{
    assert_text(
        heard(
            HELLO
            "cMAIL FROM:<>\r\n|s250 a\r\n|cRCPT TO:<c@d.test>\r\n|s550 no\r\n|cRSET\r\n|s250 a\r\n|" MESSAGE),
        "/ never-sent 550; " SENT);
    assert_text(heard(HELLO "cMAIL FROM:<>\r\n|s451 later\r\n"), "/ never-sent 451; ");
}

TEST(a_gap_is_a_loss_and_the_next_message_is_read)
{
    struct slice transcript = heard(HELLO ENVELOPE "Clost|chi\r\n.\r\n|s250 sent\r\n|" MESSAGE);
    assert_true(slice_starts_with(transcript, S("loss; ")));
    assert_slice(slice_from(transcript, slice_find(transcript, S("/"))), S(SENT));
    assert_text(heard(HELLO ENVELOPE "chi"), "loss; ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_message_is_an_exchange),
        cmocka_unit_test(a_session_is_read_alike_in_packets_of_one_byte),
        cmocka_unit_test(a_refused_envelope_is_on_record),
        cmocka_unit_test(a_gap_is_a_loss_and_the_next_message_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
