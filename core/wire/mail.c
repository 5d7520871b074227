#include "core/wire/mail.h"

#include "core/base/codec.h"
#include "core/base/map.h"
#include "core/wire/mime.h"
#include "core/wire/url.h"

#include <assert.h>

#include <iconv.h>

/* What lies deeper, or comes later, is taken for one attachment. */
enum { MAX_DEPTH = 16, MAX_PARTS = 1000, MAX_NAME_SECTIONS = 32, MAX_UTF8_GROWTH = 4 };

struct reading {
    struct arena *arena;
    struct mail *mail;
    struct buffer *text, *html;
    size_t parts;
};

bool message_is_mail(const struct message *m)
{
    return slice_equal(m->scheme, S(MAIL_SCHEME));
}

/* The name comes from traffic, and would choose the module that iconv loads. */
static bool is_known_charset(struct slice charset)
{
    return slice_is_one_of(charset,
                           "iso-8859-1 iso-8859-2 iso-8859-5 iso-8859-7 iso-8859-9 iso-8859-15 latin1 "
                           "windows-1250 windows-1251 windows-1252 koi8-r utf-16 iso-2022-jp "
                           "shift_jis euc-jp euc-kr gb2312 gbk gb18030 big5");
}

/* Bytes that cannot be converted stay as they are, so that they still differ from others. */
static struct slice in_utf8(struct arena *arena, struct slice bytes, struct slice charset)
{
    if (!bytes.len || !is_known_charset(charset))
        return bytes;
    iconv_t converter = iconv_open("UTF-8", arena_copy(arena, charset).ptr);
    if ((intptr_t)converter == -1)
        return bytes;
    size_t left = bytes.len, room = bytes.len * MAX_UTF8_GROWTH;
    char *from = (char *)bytes.ptr, *start = arena_bytes(arena, room), *to = start;
    bool converted = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    return converted ? slice_at(start, (size_t)(to - start)) : bytes;
}

/* Unfolded, and with its encoded words decoded. */
static struct slice header_text(struct arena *arena, struct slice value)
{
    AUTO_BUFFER struct buffer out = {0};
    AUTO_BUFFER struct buffer words = {0};
    for (size_t after_words = NOT_FOUND; value.len; words.len = 0) {
        struct slice charset;
        size_t len = mime_decode_words(&words, value, &charset);
        if (len) {
            out.len = min_size(out.len, after_words); /* the space between two words is no part of the text */
            buffer_add(&out, in_utf8(arena, buffer_slice(&words), charset));
            after_words = out.len;
        } else if (value.ptr[0] != '\r' && value.ptr[0] != '\n') {
            buffer_add_byte(&out, value.ptr[0]);
            after_words = is_space(value.ptr[0]) ? after_words : NOT_FOUND;
        }
        value = slice_from(value, max_size(len, 1));
    }
    return slice_trim(buffer_move(&out, arena));
}

/* Only the domain is sure to mean the same in any letter case. */
static struct slice canonical_address(struct arena *arena, struct slice address)
{
    char *text = (char *)arena_copy(arena, address).ptr;
    for (size_t i = slice_find_last_byte(address, '@'); i < address.len; i++)
        text[i] = to_lower(text[i]);
    return slice_trim(slice_at(text, address.len));
}

static void add_mailbox(struct arena *arena, mailbox_list *list, struct slice text)
{
    struct slice name = {0};
    size_t open = slice_find_last_byte(text, '<');
    if (open != NOT_FOUND && slice_ends_with(text, S(">"))) {
        name = header_text(arena, slice_head(text, open));
        text = slice_between(text, open + 1, text.len - 1);
    }
    if (name.len || text.len)
        *list_push(arena, list) = (struct mailbox){name, canonical_address(arena, text)};
}

void mailboxes_read(struct arena *arena, mailbox_list *list, struct slice text)
{
    AUTO_BUFFER struct buffer one = {0};
    bool quoted = false, bracketed = false;
    for (size_t i = 0; i <= text.len; i++) {
        char c = (char)(i < text.len ? text.ptr[i] : ',');
        if (i == text.len || (!quoted && !bracketed && (c == ',' || c == ';'))) {
            add_mailbox(arena, list, slice_trim(arena_copy(arena, buffer_slice(&one))));
            one.len = 0;
        } else if (c == '"' && !bracketed) {
            quoted = !quoted;
        } else if (c == '\\' && quoted && i + 1 < text.len) {
            buffer_add_byte(&one, text.ptr[++i]);
        } else {
            bracketed = !quoted && (c == '<' || (bracketed && c != '>'));
            buffer_add_byte(&one, c);
        }
    }
}

struct slice mailbox_text(struct arena *arena, struct mailbox mailbox)
{
    if (!mailbox.name.len)
        return mailbox.address;
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, mailbox.name);
    buffer_add(&out, S(" <"));
    buffer_add(&out, mailbox.address);
    buffer_add_byte(&out, '>');
    return buffer_move(&out, arena);
}

static void read_header(struct reading *r, struct slice name, struct slice value)
{
    struct mail *mail = r->mail;
    assert(mail);
    mailbox_list *list = slice_is_one_of(name, "from")       ? &mail->from
                         : slice_is_one_of(name, "to")       ? &mail->to
                         : slice_is_one_of(name, "cc")       ? &mail->cc
                         : slice_is_one_of(name, "bcc")      ? &mail->bcc
                         : slice_is_one_of(name, "reply-to") ? &mail->reply_to
                                                             : NULL;
    if (list)
        mailboxes_read(r->arena, list, value);
    else if (slice_is_one_of(name, "subject") && !mail->subject.len)
        mail->subject = header_text(r->arena, value);
    else if (!slice_starts_with_nocase(name, S("content-")) &&
             !slice_is_one_of(name, "date message-id mime-version x-mailer user-agent received "
                                    "dkim-signature traceparent tracestate"))
        *list_push(r->arena, &mail->headers) = (struct header){name, header_text(r->arena, value)};
}

/* RFC 2231: a parameter may be percent-encoded after a charset, and cut into numbered sections. */
static struct slice long_parameter(struct arena *arena, struct slice value, const char *name)
{
    if (header_parameter(value, name).len || !slice_contains(value, S("*")))
        return header_text(arena, header_parameter(value, name));
    AUTO_BUFFER struct buffer out = {0};
    struct slice charset = {0};
    for (int i = 0; i < MAX_NAME_SECTIONS; i++) {
        struct slice coded = header_parameter(value, arena_printf(arena, "%s*%d*", name, i).ptr);
        if (i == 0) {
            coded = coded.len ? coded : header_parameter(value, arena_printf(arena, "%s*", name).ptr);
            charset = slice_cut(&coded, '\'');
            slice_cut(&coded, '\'');
        }
        size_t before = out.len;
        buffer_add(&out, url_decode(arena, coded, URL_PATH));
        buffer_add(&out, header_parameter(value, arena_printf(arena, "%s*%d", name, i).ptr));
        if (out.len == before)
            break;
    }
    return in_utf8(arena, buffer_move(&out, arena), charset);
}

static struct slice decode_body(struct arena *arena, struct slice body, struct slice coding)
{
    if (slice_is_one_of(coding, "quoted-printable"))
        return mime_decode_quoted(arena, body);
    AUTO_BUFFER struct buffer out = {0};
    return slice_is_one_of(coding, "base64") && base64_decode(&out, slice_trim(body))
               ? buffer_move(&out, arena)
               : body;
}

/* How lines end, and whether the last does, depends on the transfer encoding. */
static void add_text(struct buffer *out, struct slice text)
{
    while (text.len) {
        buffer_add(out, slice_cut_line(&text));
        buffer_add_byte(out, '\n');
    }
    while (out->len && out->ptr[out->len - 1] == '\n')
        out->len--;
}

static void attach(struct reading *r, struct slice name, struct slice type, struct slice content)
{
    AUTO_BUFFER struct buffer text = {0};
    if (slice_starts_with_nocase(type, S("text/"))) {
        add_text(&text, content);
        content = buffer_move(&text, r->arena);
    }
    *list_push(r->arena, &r->mail->attachments) = (struct attachment){name, type, content};
}

static void read_entity(struct reading *r, struct slice entity, unsigned depth);

static bool read_parts(struct reading *r, struct slice body, struct slice boundary, unsigned depth)
{
    struct slice delimiter = arena_printf(r->arena, "--%.*s", FMT(boundary));
    size_t at = mime_find_delimiter(body, 0, delimiter);
    if (!boundary.len || at == body.len || depth == MAX_DEPTH)
        return false;
    while (at < body.len && ++r->parts <= MAX_PARTS) {
        struct slice part = mime_next_part(body, &at, delimiter);
        if (slice_trim(part).len)
            read_entity(r, part, depth + 1);
    }
    if (at < body.len)
        attach(r, S(""), S(""), slice_from(body, at));
    return true;
}

static void read_entity(struct reading *r, struct slice entity, unsigned depth)
{
    struct slice name, value, type = S("text/plain"), coding = {0}, disposition = {0};
    while (mime_next_header(&entity, &name, &value)) {
        if (slice_is_one_of(name, "content-type"))
            type = value;
        else if (slice_is_one_of(name, "content-transfer-encoding"))
            coding = value;
        else if (slice_is_one_of(name, "content-disposition"))
            disposition = value;
        else if (depth == 0)
            read_header(r, name, value);
    }
    if (!slice_skip(&entity, S("\r\n")))
        slice_skip(&entity, S("\n"));
    struct slice body = decode_body(r->arena, entity, coding), parameters = type;
    struct slice media = slice_trim(slice_cut(&parameters, ';'));
    if (slice_starts_with_nocase(media, S("multipart/")) &&
        read_parts(r, body, header_parameter(type, "boundary"), depth))
        return;
    struct slice file = long_parameter(r->arena, disposition, "filename");
    file = file.len ? file : long_parameter(r->arena, type, "name");
    if (file.len || slice_starts_with_nocase(disposition, S("attachment")) ||
        !slice_is_one_of(media, "text/plain text/html")) {
        attach(r, file, media, body);
        return;
    }
    struct buffer *out = slice_is_one_of(media, "text/html") ? r->html : r->text;
    if (out->len)
        buffer_add_byte(out, '\n');
    add_text(out, in_utf8(r->arena, body, header_parameter(type, "charset")));
}

struct mail mail_read(struct arena *arena, struct slice raw)
{
    struct mail mail = {0};
    AUTO_BUFFER struct buffer text = {0};
    AUTO_BUFFER struct buffer html = {0};
    read_entity(&(struct reading){arena, &mail, &text, &html}, raw, 0);
    mail.text = buffer_move(&text, arena);
    mail.html = buffer_move(&html, arena);
    return mail;
}

struct mail mail_of_request(struct arena *arena, const struct message *request)
{
    struct mail mail = mail_read(arena, request->body);
    if (!message_is_mail(request))
        return mail;
    struct slice sender = canonical_address(arena, message_header(request, MAIL_SENDER));
    if (mail.from.count != 1 || !slice_equal(mail.from.items[0].address, sender))
        mail.sender = sender.len ? sender : S("<>");
    AUTO_MAP struct map envelope = {0};
    AUTO_MAP struct map named = {0};
    mailbox_list recipients = {0};
    EACH (header, request->headers)
        if (slice_is_one_of(header->name, MAIL_RECIPIENT))
            list_push(arena, &recipients)->address = canonical_address(arena, header->value);
    EACH (recipient, recipients)
        map_put(&envelope, recipient->address, recipient);
    if (mail.bcc.count) /* which every recipient would see */
        *list_push(arena, &mail.headers) = (struct header){S("bcc"), S("is disclosed")};
    const mailbox_list lists[] = {mail.to, mail.cc, mail.bcc};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EACH (mailbox, lists[i]) {
            map_put(&named, mailbox->address, mailbox);
            if (!map_get(&envelope, mailbox->address))
                *list_push(arena, &mail.unsent) = *mailbox;
        }
    EACH (recipient, recipients)
        if (!map_get(&named, recipient->address))
            *list_push(arena, &mail.bcc) = *recipient;
    return mail;
}

static bool has_mail_head(struct slice text)
{
    bool is_addressed = false;
    for (struct slice name, value; mime_next_header(&text, &name, &value);)
        is_addressed |= slice_is_one_of(name, "from to bcc");
    return is_addressed && slice_cut_line(&text).len == 0;
}

struct slice mail_unwrap(struct arena *arena, struct slice field)
{
    if (has_mail_head(field))
        return field;
    AUTO_BUFFER struct buffer out = {0};
    return base64_decode(&out, field) && has_mail_head(buffer_slice(&out)) ? buffer_move(&out, arena) : S("");
}
