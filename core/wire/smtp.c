#include "core/wire/smtp.h"

#define REPLY_TYPE "text/plain; protocol=smtp"

void smtp_feed(struct smtp *s, struct slice bytes)
{
    if (s->taken)
        buffer_drop_front(&s->input, s->taken);
    s->taken = 0;
    buffer_add(&s->input, bytes);
}

struct slice smtp_unread(const struct smtp *s)
{
    return slice_from(buffer_slice(&s->input), s->taken);
}

static void forget_mail(struct smtp *s)
{
    arena_free(&s->arena);
    buffer_free(&s->body);
    s->mail = NULL;
    s->recipients = 0;
}

static void add_to_body(struct smtp *s, struct slice bytes)
{
    if (!s->mail || s->mail->omitted.len)
        return;
    if (bytes.len > MAX_BODY_BYTES - s->body.len) {
        s->mail->omitted = S(OMITTED_TOO_LARGE);
        buffer_free(&s->body);
        return;
    }
    buffer_add(&s->body, bytes);
}

/* Only CRLF ends a line here, so a bare LF cannot end a message early. Returns whether the end has come. */
static bool read_data(struct smtp *s)
{
    for (struct slice rest; (rest = smtp_unread(s)).len;) {
        if (!s->mid_line && rest.ptr[0] == '.') {
            struct slice end = S(".\r\n");
            if (slice_starts_with(rest, end)) {
                s->taken += end.len;
                return true;
            }
            if (slice_starts_with(end, rest))
                return false;
            s->taken++;
            s->mid_line = true;
            continue;
        }
        size_t at = slice_find(rest, S("\r\n"));
        size_t len = at == NOT_FOUND ? rest.len - slice_ends_with(rest, S("\r")) : at + 2;
        if (len == 0)
            return false;
        add_to_body(s, slice_head(rest, len));
        s->taken += len;
        s->mid_line = at == NOT_FOUND;
    }
    return false;
}

static enum smtp_verb read_chunk(struct smtp *s)
{
    struct slice bytes = slice_head(smtp_unread(s), s->chunk_left);
    add_to_body(s, bytes);
    s->taken += bytes.len;
    s->chunk_left -= bytes.len;
    return s->chunk_left ? SMTP_NOTHING : s->is_last_chunk ? SMTP_MESSAGE : SMTP_CHUNK;
}

/* "FROM:<ana@corp.test> SIZE=100", from clients that may add a space or leave out the brackets. */
static struct smtp_command read_path(enum smtp_verb verb, struct slice rest, struct slice keyword)
{
    if (!slice_starts_with_nocase(rest, keyword))
        return (struct smtp_command){SMTP_UNKNOWN};
    rest = slice_trim(slice_from(rest, keyword.len));
    struct slice address = slice_cut(&rest, slice_skip(&rest, S("<")) ? '>' : ' ');
    return (struct smtp_command){verb, address, slice_trim(rest)};
}

static struct smtp_command parse_command(struct smtp *s, struct slice line)
{
    static const char *const names[] = {
        [SMTP_HELO] = "HELO", [SMTP_EHLO] = "EHLO", [SMTP_STARTTLS] = "STARTTLS",
        [SMTP_AUTH] = "AUTH", [SMTP_DATA] = "DATA", [SMTP_RSET] = "RSET",
        [SMTP_NOOP] = "NOOP", [SMTP_VRFY] = "VRFY", [SMTP_QUIT] = "QUIT"};
    struct slice word = slice_cut(&line, ' ');
    if (slice_is_one_of(word, "MAIL"))
        return read_path(SMTP_MAIL, line, S("FROM:"));
    if (slice_is_one_of(word, "RCPT"))
        return read_path(SMTP_RCPT, line, S("TO:"));
    if (slice_is_one_of(word, "BDAT") && slice_to_u64(slice_cut(&line, ' '), &s->chunk_left)) {
        s->reading = SMTP_IN_CHUNK;
        s->is_last_chunk = slice_is_one_of(line, "LAST");
        return (struct smtp_command){read_chunk(s)};
    }
    for (size_t verb = 0; verb < COUNT_OF(names); verb++)
        if (names[verb] && slice_is_one_of(word, names[verb]))
            return (struct smtp_command){(enum smtp_verb)verb, .argument = line};
    return (struct smtp_command){SMTP_UNKNOWN};
}

static struct smtp_command read_command(struct smtp *s)
{
    struct slice rest = smtp_unread(s);
    size_t end = slice_find_byte(slice_head(rest, SMTP_MAX_LINE_BYTES), '\n');
    if (end == NOT_FOUND)
        return (struct smtp_command){rest.len < SMTP_MAX_LINE_BYTES ? SMTP_NOTHING : SMTP_TOO_LONG};
    s->taken += end + 1;
    struct slice line = slice_trim(slice_head(rest, end));
    return s->reading == SMTP_IN_AUTH ? (struct smtp_command){SMTP_AUTH_STEP, .argument = line}
                                      : parse_command(s, line);
}

static void begin_mail(struct smtp *s, struct slice sender, int64_t now_ns)
{
    forget_mail(s);
    s->mail = arena_new(&s->arena, struct message);
    *s->mail = (struct message){S(MAIL_METHOD), S(MAIL_SCHEME), .target = S("/"), .started_ns = now_ns};
    message_add_header(&s->arena, s->mail, S("content-type"), S(MAIL_TYPE));
    message_add_header(&s->arena, s->mail, S(MAIL_SENDER), arena_copy(&s->arena, sender));
}

struct smtp_command smtp_next(struct smtp *s, int64_t now_ns)
{
    struct smtp_command command = {SMTP_NOTHING};
    if (s->unanswered)
        return command;
    if (s->reading == SMTP_IN_DATA)
        command.verb = read_data(s) ? SMTP_MESSAGE : SMTP_NOTHING;
    else if (s->reading == SMTP_IN_CHUNK)
        command.verb = read_chunk(s);
    else
        command = read_command(s);
    if (command.verb == SMTP_MAIL)
        begin_mail(s, command.address, now_ns);
    if (command.verb == SMTP_RCPT && s->mail && command.address.len && ++s->recipients <= SMTP_MAX_RECIPIENTS)
        message_add_header(&s->arena, s->mail, S(MAIL_RECIPIENT), arena_copy(&s->arena, command.address));
    s->unanswered = command.verb;
    return command;
}

void smtp_replied(struct smtp *s, int code)
{
    enum { CHALLENGE = 334, GO_AHEAD = 354 };
    enum smtp_verb verb = s->unanswered;
    if (!verb) /* the greeting, or a server that is closing */
        return;
    s->unanswered = SMTP_NOTHING;
    s->mid_line = false;
    s->reading = code == GO_AHEAD ? SMTP_IN_DATA : code == CHALLENGE ? SMTP_IN_AUTH : SMTP_IN_COMMANDS;
    if (verb == SMTP_RSET || verb == SMTP_HELO || verb == SMTP_EHLO || verb == SMTP_MESSAGE ||
        (verb == SMTP_MAIL && code >= 400))
        forget_mail(s);
}

struct message *smtp_take(struct smtp *s, struct arena *arena, int64_t now_ns)
{
    struct message *mail = s->mail;
    if (mail) {
        mail->body = buffer_move(&s->body, arena);
        mail->ended_ns = now_ns;
        arena_absorb(arena, &s->arena);
    }
    forget_mail(s);
    return mail;
}

size_t smtp_held_bytes(const struct smtp *s)
{
    return s->input.capacity + s->body.capacity + s->arena.held_bytes;
}

void smtp_free(struct smtp *s)
{
    forget_mail(s);
    if (s->input.ptr)
        explicit_bzero(s->input.ptr, s->input.capacity); /* a password may have passed through */
    buffer_free(&s->input);
    *s = (struct smtp){0};
}

struct message *smtp_response(struct arena *arena, int code, struct slice text)
{
    struct message *response = arena_new(arena, struct message);
    *response = (struct message){.status = code, .body = arena_copy(arena, text)};
    message_add_header(arena, response, S("content-type"), S(REPLY_TYPE));
    return response;
}

void smtp_write_reply(struct buffer *out, const struct message *response)
{
    enum { MAX_TEXT_BYTES = 500, TIMEOUT = 408, TOO_MANY = 429 };
    int status = response->status;
    if (slice_equal(message_header(response, "content-type"), S(REPLY_TYPE)) && status >= 200 &&
        status < 600) {
        buffer_printf(out, "%d ", status);
        for (size_t i = 0; i < min_size(response->body.len, MAX_TEXT_BYTES); i++)
            buffer_add_byte(out, (char)((uint8_t)response->body.ptr[i] < ' ' ? ' ' : response->body.ptr[i]));
        buffer_add(out, S("\r\n"));
    } else if (status < 400) {
        buffer_add(out, S("250 2.0.0 OK\r\n"));
    } else if (status >= 500 || status == TIMEOUT || status == TOO_MANY) {
        buffer_add(out, S("451 4.3.0 Try again later\r\n"));
    } else {
        buffer_add(out, S("550 5.7.1 Message refused\r\n"));
    }
}
