/* A mail as the JSON by which it is compared. */
#include "core/base/codec.h"
#include "core/base/json.h"
#include "core/wire/mail.h"

#include <openssl/sha.h>

/* Bytes that are not UTF-8 stay, since two different ones must not read alike. */
static void write_string(struct buffer *out, struct slice text)
{
    buffer_add_byte(out, '"');
    json_escape(out, text);
    buffer_add_byte(out, '"');
}

static void write_text(struct buffer *out, const char *key, struct slice text)
{
    if (!text.len)
        return;
    json_write_key(out, key);
    write_string(out, text);
}

static int by_address(const void *left, const void *right)
{
    const struct mailbox *a = left, *b = right;
    int order = slice_compare(a->address, b->address);
    return order ? order : slice_compare(a->name, b->name);
}

static void write_mailboxes(struct arena *arena, struct buffer *out, const char *key, mailbox_list list)
{
    if (!list.count)
        return;
    size_t size = list.count * sizeof(*list.items);
    list.items = memcpy(arena_alloc(arena, size), list.items, size);
    qsort(list.items, list.count, sizeof(*list.items), by_address);
    AUTO_BUFFER struct buffer joined = {0};
    EACH (mailbox, list) {
        buffer_add(&joined, joined.len ? S(", ") : S(""));
        buffer_add(&joined, mailbox_text(arena, *mailbox));
    }
    write_text(out, key, buffer_slice(&joined));
}

static void write_attachment(struct buffer *out, const struct attachment *attachment)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256((const uint8_t *)attachment->content.ptr, attachment->content.len, digest);
    json_write_comma(out);
    buffer_add_byte(out, '{');
    write_text(out, "name", attachment->name);
    json_write_key(out, "digest");
    /* Bare hexadecimal would pass for a token that the agent minted, and so never differ. */
    buffer_add(out, S("\"sha256_"));
    hex_encode(out, slice_at(digest, sizeof(digest)));
    buffer_add(out, S("\"}"));
}

struct slice mail_transcribe(struct arena *arena, const struct mail *mail)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add_byte(&out, '{');
    write_mailboxes(arena, &out, "from", mail->from);
    write_mailboxes(arena, &out, "to", mail->to);
    write_mailboxes(arena, &out, "cc", mail->cc);
    write_mailboxes(arena, &out, "bcc", mail->bcc);
    write_mailboxes(arena, &out, "reply_to", mail->reply_to);
    write_mailboxes(arena, &out, "not_sent_to", mail->unsent);
    write_text(&out, "envelope_from", mail->sender);
    write_text(&out, "subject", mail->subject);
    write_text(&out, "text", mail->text);
    write_text(&out, "html", mail->html);
    if (mail->attachments.count) {
        json_write_key(&out, "attachments");
        buffer_add_byte(&out, '[');
        EACH (attachment, mail->attachments)
            write_attachment(&out, attachment);
        buffer_add_byte(&out, ']');
    }
    EACH (header, mail->headers) {
        buffer_add(&out, out.len > 1 ? S(",\"header ") : S("\"header "));
        for (size_t i = 0; i < header->name.len; i++)
            buffer_add_byte(&out, to_lower(header->name.ptr[i]));
        buffer_add(&out, S("\":"));
        write_string(&out, header->value);
    }
    buffer_add_byte(&out, '}');
    return buffer_move(&out, arena);
}
