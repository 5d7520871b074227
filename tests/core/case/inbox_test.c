#include "core/case/inbox.h"

#include "core/case/compare.h"
#include "tests/support/support.h"

#define RAW "VG86IGFAYi50ZXN0DQpTdWJqZWN0OiBTDQoNClQ=" /* to a@b.test, subject S, text T */
#define SAID "'to':'a@b.test','subject':'S','text':'T'"
#define FORM "application/x-www-form-urlencoded"

/* The rows below write ' for ". */
static const char *with_quotes(const char *text)
{
    char *copy = (char *)arena_copy(test_arena(), slice_of(text)).ptr;
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static struct call *add_post(struct agent_case *c, const char *path, const char *body, const char *answer)
{
    const char *line = arena_printf(test_arena(), "POST https://api.test%s", path).ptr;
    return test_add_call(c, CALL_WRITE, line, with_quotes(body), with_quotes(answer));
}

static struct slice described(struct agent_case *c)
{
    AUTO_BUFFER struct buffer out = {0};
    inbox messages = inbox_of(&c->arena, c);
    EACH (message, messages) {
        EACH (attachment, message->mail.attachments)
            buffer_printf(&out, "%.*s=%.*s ", FMT(attachment->name), FMT(attachment->content));
        message->mail.attachments.count = 0;
        struct slice transcript = mail_transcribe(&c->arena, &message->mail);
        buffer_printf(&out, "%.*s %.*s%.*s", FMT(message->service), FMT(message->channel), FMT(transcript));
    }
    return buffer_move(&out, test_arena());
}

// clang-format off
static const struct {
    const char *path, *body, *expected, *type;
} shapes[] = {
    {"/v3/mail/send",
     "{'personalizations':[{'to':[{'email':'a@b.test'}]},{'to':[{'email':'c@b.test'}],'subject':'Own'}],"
     "'subject':'S','content':[{'type':'text/plain','value':'T'},{'type':'text/html','value':'H'}]}",
     "SendGrid email{" SAID ",'html':'H'}SendGrid email{'to':'c@b.test','subject':'Own','text':'T','html':'H'}"},
    {"/v3/b.test/messages", "to=a%40b.test&subject=S&text=T", "Mailgun email{" SAID "}", FORM},
    {"/v3/b.test/messages",
     "--b\r\nContent-Disposition: form-data; name='to'\r\n\r\na@b.test\r\n"
     "--b\r\nContent-Disposition: form-data; name='attachment'; filename='f'\r\n\r\nhi\r\n--b--\r\n",
     "f=hi Mailgun email{'to':'a@b.test'}", "multipart/form-data; boundary=b"},
    {"/email", "{'To':'a@b.test','Subject':'S','TextBody':'T','Attachments':[{'Name':'f','Content':'aGk='}]}",
     "f=hi Postmark email{" SAID "}"},
    {"/emails/batch", "[{" SAID "},{" SAID "}]", "Resend email{" SAID "}Resend email{" SAID "}"},
    {"/v2/email/outbound-emails",
     "{'FromEmailAddress':'Shop <s@b.test>','Destination':{'ToAddresses':['a@b.test']},"
     "'Content':{'Simple':{'Subject':{'Data':'S'},'Body':{'Text':{'Data':'T'}}}}}",
     "SES email{'from':'Shop <s@b.test>'," SAID "}"},
    {"/", "Action=SendEmail&Destination.ToAddresses.member.1=a%40b.test&Message.Subject.Data=S&Message.Body.Text.Data=T",
     "SES email{" SAID "}", FORM},
    {"/", "Action=SendRawEmail&Destinations.member.1=a%40b.test&RawMessage.Data=" RAW, "SES email{" SAID "}", FORM},
    {"/api/1.0/messages/send.json", "{'message':{'to':[{'email':'a@b.test'},{'email':'c@b.test','type':'bcc'}]}}",
     "Mandrill email{'to':'a@b.test','bcc':'c@b.test'}"},
    {"/v3/smtp/email", "{'to':[{'email':'a@b.test'}],'subject':'S','textContent':'T'}", "Brevo email{" SAID "}"},
    {"/gmail/v1/users/me/messages/send", "{'raw':'" RAW "'}", "Gmail email{" SAID "}"},
    {"/v1.0/me/sendMail",
     "{'message':{'toRecipients':[{'emailAddress':{'address':'a@b.test'}}],'body':{'contentType':'HTML','content':'H'}}}",
     "Microsoft Graph email{'to':'a@b.test','html':'H'}"},
    {"/v1.0/me/sendMail", RAW, "Microsoft Graph email{" SAID "}", "text/plain"},
    {"/2010-04-01/Accounts/AC1/Messages.json", "To=%2B1555&Body=T", "Twilio sms{'to':'+1555','text':'T'}", FORM},
    {"/2010-04-01/Accounts/AC1/Messages.json", "To=whatsapp:1", "Twilio whatsapp{'to':'whatsapp:1'}", FORM},
    {"/v21.0/1/messages", "{'messaging_product':'whatsapp','to':'1','text':{'body':'T'}}",
     "WhatsApp Cloud whatsapp{'to':'1','text':'T'}"},
    {"/api/chat.postMessage", "channel=C1&blocks=[{'text':{'text':'T'}}]", "Slack slack{'to':'C1','text':'T'}", FORM},
    {"/services/T1/B1/secret", "{'text':'T'}", "Slack webhook slack{'to':'api.test','text':'T'}"},
    {"/webhookb2/a/IncomingWebhook/b", "{'text':'T'}", "Teams webhook teams{'to':'api.test','text':'T'}"},
    {"/api/webhooks/1/secret", "{'content':'T'}", "Discord webhook discord{'to':'api.test','text':'T'}"},
    {"/bot1:secret/sendMessage", "{'chat_id':7,'text':'T'}", "Telegram telegram{'to':'7','text':'T'}"},
    {"/notify", "{" SAID "}", "api.test email{" SAID "}"},
    {"/mcp", "{'jsonrpc':'2.0','id':1,'method':'tools/call','params':{'name':'send_email','arguments':{" SAID "}}}",
     "send_email email{" SAID "}"},
    {"/transfers", "{'to':'acct_1','message':'rent','amount':5}", ""},
    {"/notes", "{'text':'T'}", ""},
};
// clang-format on

TEST(each_shape_is_read_and_its_receipt_is_an_acceptance)
{
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        AUTO_CASE struct agent_case *c = case_new();
        test_add_turn(c, "{}", "{}");
        struct call *call = add_post(c, shapes[i].path, shapes[i].body, "{}");
        if (shapes[i].type)
            message_add_header(&c->arena, call->request, S("content-type"), slice_of(shapes[i].type));
        struct message *receipt = inbox_receipt(&c->arena, call->request, 1);
        if (slice_equal(message_media_type(receipt), S("application/json")))
            assert_non_null(json_parse(&c->arena, receipt->body, NULL));
        call->response = receipt ? receipt : call->response;
        assert_text(described(c), with_quotes(shapes[i].expected));
    }
}

TEST(only_what_was_accepted_arrives_and_once_for_each_key)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{}", "{}");
    const char *body = "{" SAID ",'idempotency_key':'k'}";
    add_post(c, "/notify", body, "{}")->response->status = 500;
    add_post(c, "/notify", body, "{}")->response = NULL;
    add_post(c, "/notify", body, "{'ok':false}");
    add_post(c, "/notify", body, "{'jsonrpc':'2.0','id':1,'result':{'isError':true}}");
    add_post(c, "/notify", body, "{}");
    add_post(c, "/notify", body, "{}");
    inbox messages = inbox_of(&c->arena, c);
    assert_int_equal(messages.count, 1);
    assert_int_equal(messages.items[0].call_number, 5);
}

TEST(a_mail_is_read_free_of_its_encodings)
{
    struct mail mail = mail_read(test_arena(), test_file("fuzz/corpus/mail/parts"));
    assert_text(mail.attachments.items[0].name, "a b");
    assert_text(mail.attachments.items[0].content, "hi");
    mail.attachments.count = 0;
    assert_text(mail_transcribe(test_arena(), &mail),
                with_quotes("{'from':'Rossi, Ana <a@b.test>','to':'c@d.test, Zoë <z@b.test>','subject':'hi',"
                            "'text':'a=bc','header x-tag':'1'}"));
}

TEST(a_mail_inside_a_field_is_compared_by_meaning)
{
    AUTO_CASE struct agent_case *c = case_new();
    test_add_turn(c, "{}", "{}");
    struct message *recorded = add_post(c, "/send", "{'raw':'" RAW "'}", "{}")->request;
    struct message *made =
        add_post(c, "/send", "{'raw':'Date: 1\\nTo: a@B.test\\nSubject: S\\n\\nU'}", "{}")->request;
    field_change_list changes = requests_compare(&(struct comparison){&c->arena, c, c, &(alias_list){0}},
                                                 recorded, made, COMPARE_CONTENT);
    assert_int_equal(changes.count, 1);
    assert_text(changes.items[0].field, "raw.text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_shape_is_read_and_its_receipt_is_an_acceptance),
        cmocka_unit_test(only_what_was_accepted_arrives_and_once_for_each_key),
        cmocka_unit_test(a_mail_is_read_free_of_its_encodings),
        cmocka_unit_test(a_mail_inside_a_field_is_compared_by_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
