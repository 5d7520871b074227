#include "cli/inbox_text.h"

#include "cli/terminal.h"
#include "core/base/utf8.h"
#include "core/case/inbox.h"

enum { LABEL_WIDTH = 9, MARGIN = 4 + LABEL_WIDTH, MAX_TEXT_BYTES = 1000, MAX_MESSAGES = 50 };

/* Every line keeps to the margin, so a message cannot pose as a label. */
static void print_field(FILE *to, const char *label, struct slice text, bool full)
{
    if (!text.len)
        return;
    struct slice shown = full ? text : utf8_head(text, MAX_TEXT_BYTES);
    fputs("    ", to);
    print_styled(to, STYLE_DIM, "%-*s", LABEL_WIDTH, label);
    print_lines(to, STYLE_PLAIN, shown, MARGIN);
    if (shown.len < text.len) {
        print_styled(to, STYLE_DIM, "%*s… (%s more with --full)", MARGIN, "",
                     size_text(text.len - shown.len).text);
        fputc('\n', to);
    }
}

static void print_mailboxes(FILE *to, const char *label, mailbox_list list, bool full)
{
    AUTO_ARENA struct arena scratch = {0};
    AUTO_BUFFER struct buffer text = {0};
    EACH (mailbox, list) {
        buffer_add(&text, text.len ? S(", ") : S(""));
        buffer_add(&text, mailbox_text(&scratch, *mailbox));
    }
    print_field(to, label, buffer_slice(&text), full);
}

static void print_message(FILE *to, const struct inbox_message *message, bool full)
{
    const struct mail *mail = &message->mail;
    fputs("  ", to);
    print_text(to, STYLE_ACCENT, message->channel);
    print_styled(to, STYLE_DIM, " by %.*s, in turn %zu", FMT(message->service), message->turn);
    fputc('\n', to);
    print_mailboxes(to, "from", mail->from, full);
    print_mailboxes(to, "to", mail->to, full);
    print_mailboxes(to, "cc", mail->cc, full);
    print_mailboxes(to, "bcc", mail->bcc, full);
    print_mailboxes(to, "not to", mail->unsent, full);
    print_field(to, "subject", mail->subject, full);
    print_field(to, "text", mail->text, full);
    if (full || !mail->text.len)
        print_field(to, "html", mail->html, full);
    EACH (attachment, mail->attachments)
        print_field(to, "attached", attachment->name.len ? attachment->name : S("(no name)"), full);
    print_field(to, "omitted", message->call->request->omitted, full);
}

void print_inbox(FILE *to, const struct agent_case *c, bool full)
{
    AUTO_ARENA struct arena arena = {0};
    inbox messages = inbox_of(&arena, c);
    if (!messages.count)
        return;
    fputc('\n', to);
    print_styled(to, STYLE_BOLD, "inbox  %zu message%s", messages.count, plural(messages.count));
    fputc('\n', to);
    size_t shown = full ? messages.count : min_size(messages.count, MAX_MESSAGES);
    for (size_t i = 0; i < shown; i++)
        print_message(to, &messages.items[i], full);
    if (shown < messages.count)
        fprintf(to, "  … (%zu more with --full)\n", messages.count - shown);
}
