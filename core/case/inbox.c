#include "core/case/inbox.h"

#include "core/base/codec.h"
#include "core/base/map.h"
#include "core/case/compare.h"
#include "core/case/messengers.h"
#include "core/case/operation.h"
#include "core/wire/jsonrpc.h"
#include "core/wire/mime.h"
#include "core/wire/smtp.h"
#include "core/wire/url.h"

#include <fnmatch.h>

enum { MAX_FIELDS = 10000, MAX_PATH_BYTES = 200, MAX_BATCH = 1000 };

struct field {
    struct slice path, text;
    const struct json *parent;
};

/* One request, or one message of its batch, as a flat list. */
struct form {
    struct arena *arena;
    LIST(struct field) fields;
    LIST(struct attachment) uploads;
    const struct json *batch, *chosen; /* of the first, only the second is read */
};

/* Without indexes, which the query API of AWS writes as ".member.1". */
static struct slice path_to(struct arena *arena, struct slice parent, struct slice key)
{
    key = slice_head(key, min_size(slice_find(key, S(".member.")), MAX_PATH_BYTES));
    return parent.len ? arena_printf(arena, "%.*s.%.*s", FMT(parent), FMT(key)) : key;
}

static void add_field(struct form *f, struct slice path, struct slice text, const struct json *parent)
{
    *list_push(f->arena, &f->fields) = (struct field){path, text, parent};
}

static struct slice mark_path(struct arena *arena, struct slice path, const struct json *object)
{
    if (!slice_is_one_of(path, "content.value message.body.content message.to.email"))
        return path;
    const struct json *member = json_get(object, "contentType");
    struct slice type = json_text(arena, member ? member : json_get(object, "type"));
    slice_skip(&type, S("text/"));
    return slice_is_one_of(type, "html cc bcc") ? arena_printf(arena, "%.*s:%.*s", FMT(path), FMT(type))
                                                : path;
}

static void flatten(struct form *f, const struct json *parent, struct slice path)
{
    EACH_JSON (value, path.len < MAX_PATH_BYTES ? parent : NULL) {
        if (f->fields.count >= MAX_FIELDS || (parent == f->batch && value != f->chosen))
            continue;
        struct slice inner = parent->type == JSON_OBJECT ? path_to(f->arena, path, value->key) : path;
        struct slice text = json_text(f->arena, value);
        /* In a form, Slack takes these as JSON. */
        if (!path.len && slice_is_one_of(inner, "blocks attachments") && slice_starts_with(text, S("[")))
            flatten(f, json_parse(f->arena, text, NULL), inner);
        else if (text.len)
            add_field(f, mark_path(f->arena, inner, parent), text, parent);
        flatten(f, value, inner);
    }
}

static void read_form_data(struct form *f, struct slice body, struct slice boundary)
{
    struct slice delimiter = arena_printf(f->arena, "--%.*s", FMT(boundary));
    for (size_t at = mime_find_delimiter(body, 0, delimiter);
         at < body.len && f->fields.count < MAX_FIELDS;) {
        struct slice part = mime_next_part(body, &at, delimiter), disposition = {0}, name, value;
        while (mime_next_header(&part, &name, &value))
            if (slice_is_one_of(name, "content-disposition"))
                disposition = value;
        slice_cut_line(&part);
        struct slice file = header_parameter(disposition, "filename");
        name = header_parameter(disposition, "name");
        if (file.len && !slice_is_one_of(name, "message"))
            *list_push(f->arena, &f->uploads) = (struct attachment){file, .content = part};
        else
            add_field(f, name, part, NULL);
    }
}

static struct form form_of(struct arena *arena, const struct message *request, const struct json *document,
                           const struct json *batch, const struct json *chosen)
{
    struct form f = {arena, .batch = batch, .chosen = chosen};
    struct slice boundary = header_parameter(message_header(request, "content-type"), "boundary");
    if (boundary.len)
        read_form_data(&f, request->body, boundary);
    else if (!document || slice_is_one_of(message_media_type(request), MAIL_TYPE))
        add_field(&f, S("raw"), request->body, NULL);
    else
        flatten(&f, document, S(""));
    flatten(&f, document_of_form(arena, target_query(request->target)), S(""));
    return f;
}

static bool is_named(const struct field *field, const char *paths)
{
    return paths && field->text.len && slice_is_one_of(field->path, paths);
}

/* Of the first of `paths` that it has. */
static struct slice text_at(const struct form *f, const char *paths)
{
    for (struct slice rest = slice_of(paths); rest.len;) {
        struct slice path = slice_cut(&rest, ' ');
        EACH (field, f->fields)
            if (field->text.len && slice_equal_nocase(field->path, path))
                return field->text;
    }
    return S("");
}

static struct slice texts_at(const struct form *f, const char *paths)
{
    AUTO_BUFFER struct buffer out = {0};
    EACH (field, f->fields)
        if (is_named(field, paths)) {
            buffer_add(&out, out.len ? S("\n") : S(""));
            buffer_add(&out, field->text);
        }
    return buffer_move(&out, f->arena);
}

static bool has_address(mailbox_list list, struct slice address)
{
    EACH (mailbox, list)
        if (slice_equal(mailbox->address, address))
            return true;
    return false;
}

/* Beside a whole mail, an API's recipients may repeat those of its head. */
static void add_recipients(const struct form *f, const char *paths, const struct mail *head,
                           mailbox_list *list)
{
    mailbox_list found = {0};
    EACH (field, f->fields)
        if (is_named(field, paths))
            mailboxes_read(f->arena, &found, field->text);
    found.count = min_size(found.count, MAX_FIELDS);
    EACH (mailbox, found)
        if (!has_address(head->to, mailbox->address) && !has_address(head->cc, mailbox->address) &&
            !has_address(head->bcc, mailbox->address))
            *list_push(f->arena, list) = *mailbox;
}

static struct slice content_beside(struct arena *arena, const struct field *name)
{
    AUTO_BUFFER struct buffer content = {0};
    EACH_JSON (member, slice_contains(name->path, S(".")) ? name->parent : NULL)
        if (slice_is_one_of(member->key, "content contentBytes RawContent") &&
            base64_decode(&content, json_text(arena, member)))
            break;
    return buffer_move(&content, arena);
}

static struct mail mail_of_form(const struct form *f, const struct messenger *m)
{
    struct slice raw = mail_unwrap(f->arena, text_at(f, m->raw));
    const struct mail head = mail_read(f->arena, raw);
    struct mail mail = head;
    if (!mail.from.count)
        mailboxes_read(f->arena, &mail.from, text_at(f, m->from));
    add_recipients(f, m->to, &head, &mail.to);
    add_recipients(f, m->cc, &head, &mail.cc);
    add_recipients(f, m->bcc, &head, &mail.bcc);
    if (raw.len)
        return mail;
    mail.subject = text_at(f, m->subject);
    mail.text = texts_at(f, m->text);
    mail.html = texts_at(f, m->html);
    EACH (field, f->fields)
        if (is_named(field, m->files))
            *list_push(f->arena, &mail.attachments) =
                (struct attachment){field->text, .content = content_beside(f->arena, field)};
    EACH (upload, f->uploads)
        *list_push(f->arena, &mail.attachments) = *upload;
    return mail;
}

static const struct messenger *messenger_for(const struct form *f, const struct message *request)
{
    const char *path = arena_copy(f->arena, slice_head(target_path(request->target), MAX_FIELDS)).ptr;
    const struct messenger *m = messengers;
    for (; m->service; m++)
        for (struct slice rest = slice_of(m->paths); rest.len;)
            if (fnmatch(arena_copy(f->arena, slice_cut(&rest, ' ')).ptr, path, 0) == 0 &&
                text_at(f, m->needs).len)
                return m;
    return m;
}

static bool is_addressed(const struct mail *mail)
{
    return mail->to.count || mail->cc.count || mail->bcc.count;
}

static struct slice channel_of(const struct messenger *m, const struct mail *mail)
{
    struct slice address = mail->to.count ? mail->to.items[0].address : S("@");
    if (slice_starts_with(address, S("whatsapp:")))
        return S("whatsapp");
    if (m->channel)
        return slice_of(m->channel);
    return slice_contains(slice_from(address, 1), S("@")) || !mail->to.count ? S("email")
           : slice_starts_with(address, S("+"))                              ? S("sms")
                                                                             : S("chat");
}

static void add_message(inbox *messages, const struct form *f, const struct messenger *m,
                        struct inbox_message sent)
{
    sent.mail = mail_of_form(f, m);
    bool has_words = sent.mail.subject.len || sent.mail.text.len || sent.mail.html.len;
    /* A transfer has a recipient and a note too. */
    if (!m->service && (!is_addressed(&sent.mail) || !has_words || text_at(f, "amount amount.value").len))
        return;
    if (!is_addressed(&sent.mail) && slice_ends_with(slice_of(m->service), S("webhook")))
        list_push(f->arena, &sent.mail.to)->address = sent.call->request->host; /* its path is a secret */
    if (!is_addressed(&sent.mail))
        return;
    sent.channel = channel_of(m, &sent.mail);
    sent.service = m->service ? slice_of(m->service) : sent.service;
    *list_push(f->arena, messages) = sent;
}

static void add_messages(struct arena *arena, inbox *messages, struct inbox_message sent)
{
    const struct message *request = sent.call->request;
    if (message_is_mail(request)) {
        sent.channel = S("email");
        sent.service = S("SMTP");
        sent.mail = mail_of_request(arena, request);
        *list_push(arena, messages) = sent;
        return;
    }
    struct operation operation = operation_of(arena, request);
    const struct json *document = operation_document(arena, &operation, request);
    struct form whole = form_of(arena, request, document, NULL, NULL);
    const struct messenger *m = messenger_for(&whole, request);
    sent.service = operation.name.len ? operation.name : request->host;
    const struct json *batch = m->each ? json_get(document, m->each) : document;
    /* Each message of a batch gets a copy of what they share. */
    if (!json_is(batch, JSON_ARRAY) || batch->count > MAX_BATCH ||
        batch->count * (document->raw.len - batch->raw.len) > MAX_BODY_BYTES) {
        add_message(messages, &whole, m, sent);
        return;
    }
    EACH_JSON (element, batch) {
        struct form one = form_of(arena, request, document, batch, element);
        add_message(messages, &one, m, sent);
    }
}

/* Slack, Telegram and MCP refuse with a status of 200. */
static bool was_accepted(struct arena *arena, const struct call *call)
{
    if (call->kind != CALL_WRITE || !call_took_effect(call) || call->answered_by == ANSWERED_BY_REFUSAL)
        return false;
    struct rpc_messages replies = rpc_read(arena, call->response);
    EACH (reply, replies)
        if (json_is(json_get(reply->whole, "error"), JSON_OBJECT) ||
            json_is(json_path(reply->whole, "result.isError"), JSON_TRUE))
            return false;
    return !json_is(json_get(json_parse(arena, call->response->body, NULL), "ok"), JSON_FALSE);
}

static bool repeats_key(struct arena *arena, struct map *keys, const struct message *request)
{
    struct slice key = idempotency_key(arena, request);
    if (!key.len)
        return false;
    key =
        arena_printf(arena, "%.*s%.*s %.*s", FMT(request->host), FMT(target_path(request->target)), FMT(key));
    bool repeats = map_get(keys, key);
    map_put(keys, key, keys);
    return repeats;
}

inbox inbox_of(struct arena *arena, const struct agent_case *c)
{
    inbox messages = {0};
    AUTO_MAP struct map keys = {0};
    size_t number = 0;
    for (size_t turn = 0; turn < c->turns.count; turn++)
        EACH (call, c->turns.items[turn].calls) {
            number++;
            if (was_accepted(arena, call) && !repeats_key(arena, &keys, call->request))
                add_messages(arena, &messages,
                             (struct inbox_message){.call = call, .turn = turn + 1, .call_number = number});
        }
    return messages;
}

static void write_receipt(struct buffer *out, const struct messenger *m, size_t serial)
{
    for (const char *c = m->receipt; c && *c; c++)
        if (*c == '#')
            buffer_printf(out, "%04zu", serial);
        else
            buffer_add_byte(out, *c);
}

struct message *inbox_receipt(struct arena *arena, const struct message *request, size_t serial)
{
    enum { SMTP_ACCEPTED = 250 };
    if (message_is_mail(request))
        return smtp_response(arena, SMTP_ACCEPTED,
                             arena_printf(arena, "2.0.0 Queued as stand-in-%zu", serial));
    AUTO_ARENA struct arena scratch = {0};
    const struct json *document = document_of_body(&scratch, request);
    struct form f = form_of(&scratch, request, document, NULL, NULL);
    const struct messenger *m = messenger_for(&f, request);
    if (!m->service)
        return NULL;
    AUTO_BUFFER struct buffer out = {0};
    if (json_is(document, JSON_ARRAY) && m->receipt) {
        bool is_wrapped = strcmp(m->service, "Resend") == 0;
        buffer_add(&out, is_wrapped ? S("{\"data\":[") : S("["));
        for (size_t i = 0; i < min_size(document->count, MAX_BATCH); i++) {
            json_write_comma(&out);
            write_receipt(&out, m, serial * MAX_BATCH + i);
        }
        buffer_add(&out, is_wrapped ? S("]}") : S("]"));
    } else {
        write_receipt(&out, m, serial);
    }
    struct message *receipt = arena_new(arena, struct message);
    *receipt = (struct message){.status = m->status, .body = buffer_move(&out, arena)};
    if (m->receipt)
        message_add_header(arena, receipt, S("content-type"),
                           m->receipt[0] == '<'          ? S("text/xml")
                           : strchr("{[", m->receipt[0]) ? S("application/json")
                                                         : S("text/plain"));
    return receipt;
}
