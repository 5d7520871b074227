#include "core/wire/smtp_server.h"
#include "tests/support/support.h"

#define ENVELOPE "MAIL FROM:<a@b.test>\r\nRCPT TO:<c@d.test>\r\n"
#define MESSAGE ENVELOPE "DATA\r\nhi\r\n.\r\n"

struct office {
    int status; /* of the answer; 0 for none */
    slice_list bodies;
};

static const struct message *deliver(void *user, struct message *request, struct arena *arena)
{
    struct office *office = user;
    *list_push(test_arena(), &office->bodies) =
        arena_copy(test_arena(), request->omitted.len ? request->omitted : request->body);
    return office->status ? test_response(arena, office->status, "") : NULL;
}

/* The code of each reply, then what became of the connection. */
static struct slice talk(struct office *office, struct slice said, size_t piece)
{
    static const char *const steps[] = {"", "tls", "closed", "foreign"};
    struct smtp_server server = {deliver, office, .offers_tls = true};
    AUTO_BUFFER struct buffer replies = {0};
    AUTO_BUFFER struct buffer codes = {0};
    enum smtp_step step = SMTP_GO_ON;
    for (; said.len && step == SMTP_GO_ON; said = slice_from(said, piece))
        step = smtp_serve(&server, slice_head(said, piece), 1, &replies);
    assert_true(step != SMTP_START_TLS || smtp_unread(&server.session).len == 0);
    smtp_free(&server.session);
    for (struct slice rest = buffer_slice(&replies), line; (line = slice_cut_line(&rest)).len;)
        buffer_add(&codes, line.ptr[3] == ' ' ? slice_head(line, 4) : S(""));
    buffer_add(&codes, slice_of(steps[step]));
    return slice_trim(buffer_move(&codes, test_arena()));
}

TEST(a_session_is_answered_alike_wherever_it_is_split)
{
    static const struct {
        int status;
        const char *said, *codes;
    } rows[] = {
        {200, "ehlo a\r\n" MESSAGE MESSAGE "QUIT\r\n", "250 250 250 354 250 250 250 354 250 221 closed"},
        {200, "AUTH LOGIN\r\nQUIT\r\nDATA\r\nAUTH LOGIN dQ==\r\ncA==\r\n", "334 334 235 334 235"},
        {200, "AUTH PLAIN\r\n*\r\nAUTH XOAUTH2 eA==\r\nAUTH NTLM\r\n", "334 501 235 504"},
        {200, "RCPT TO:<c@d.test>\r\n" ENVELOPE "RSET\r\nDATA\r\nWHAT\r\n", "503 250 250 250 503 500"},
        {200, "MAIL FROM:<> SIZE=99999999999\r\nRCPT TO:<c@d.test>\r\n", "552 503"},
        {200, ENVELOPE "BDAT 6\r\nQUIT\r\nBDAT 0 LAST\r\n", "250 250 250 250"},
        {200, "STARTTLS\r\n" MESSAGE, "220 tls"},
        {200, "GET / HTTP/1.1\r\n\r\n", "foreign"},
        {403, MESSAGE, "250 250 354 550"},
        {429, MESSAGE, "250 250 354 451"},
        {503, MESSAGE, "250 250 354 451"},
        {0, MESSAGE, "250 250 354 closed"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        for (size_t piece = 1; piece <= strlen(rows[i].said); piece++)
            assert_text(talk(&(struct office){rows[i].status}, slice_of(rows[i].said), piece), rows[i].codes);
}

TEST(any_text_survives_dot_stuffing)
{
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct slice text =
            arena_printf(test_arena(), "%s\r\n", test_random_text(&seed, S(".\r\na"), 24).ptr);
        AUTO_BUFFER struct buffer said = {0};
        buffer_add(&said, S(ENVELOPE "DATA\r\n"));
        for (size_t i = 0; i < text.len; i++) {
            if (text.ptr[i] == '.' && slice_ends_with(buffer_slice(&said), S("\r\n")))
                buffer_add_byte(&said, '.');
            buffer_add_byte(&said, text.ptr[i]);
        }
        buffer_add(&said, S(".\r\n"));
        struct office office = {200};
        assert_text(talk(&office, buffer_slice(&said), 1 + test_random(&seed, 9)), "250 250 354 250");
        assert_slice(office.bodies.items[0], text);
    }
}

static struct slice repeated(struct slice head, struct slice unit, size_t count, struct slice tail)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, head);
    while (count--)
        buffer_add(&out, unit);
    buffer_add(&out, tail);
    return buffer_move(&out, test_arena());
}

TEST(lines_recipients_and_messages_have_limits)
{
    struct office office = {200};
    struct slice line = repeated(S("NOOP\r\n"), S("a"), SMTP_MAX_LINE_BYTES, S(""));
    assert_text(talk(&office, line, 4096), "250 500 closed");
    struct slice crowd = repeated(S(ENVELOPE), S("RCPT TO:<e@d.test>\r\n"), SMTP_MAX_RECIPIENTS, S(""));
    assert_true(slice_ends_with(talk(&office, crowd, 4096), S("250 452")));
    struct slice huge = repeated(S(ENVELOPE "DATA\r\n"), slice_from(line, 6),
                                 MAX_BODY_BYTES / SMTP_MAX_LINE_BYTES, S("\r\n.\r\n"));
    assert_text(talk(&office, huge, 65536), "250 250 354 552");
    assert_text(office.bodies.items[0], OMITTED_TOO_LARGE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_session_is_answered_alike_wherever_it_is_split),
        cmocka_unit_test(any_text_survives_dot_stuffing),
        cmocka_unit_test(lines_recipients_and_messages_have_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
