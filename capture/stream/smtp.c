/* SMTP: each message is an exchange. After STARTTLS the session begins anew, inside a stream of TLS. */
#include "core/wire/smtp.h"

#include "capture/stream/protocols.h"
#include "capture/tls/tls.h"

/* A server turned the envelope down, so the agent never sent its words. */
#define OMITTED_NEVER_SENT "never-sent"

enum { CODE_DIGITS = 3, READY = 220, FIRST_REFUSAL = 400, MAX_DEPTH = 8 };

struct mail_stream {
    struct stream stream;
    struct stream_context context;
    struct smtp session;
    struct buffer reply;       /* the line under way */
    struct exchange *exchange; /* whose message awaits its reply */
    int refusal;               /* the last that the open transaction met */
    bool adrift;               /* bytes were lost, and no command has been recognised since */
    int64_t last_ns;
    struct stream *tls;
};

static const struct slice openings[] = {S_INIT("EHLO "), S_INIT("HELO "), S_INIT("MAIL FROM:"),
                                        S_INIT("RSET\r\n")};

bool smtp_client_opens(struct slice bytes)
{
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (slice_starts_with_nocase(bytes, openings[i]))
            return true;
    return false;
}

bool smtp_client_may_open(struct slice bytes)
{
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (slice_starts_with_nocase(openings[i], bytes))
            return true;
    return false;
}

static void begin_exchange(struct mail_stream *m, const char *omitted, int64_t now_ns)
{
    if (!m->session.mail)
        return;
    if (m->session.recipients > SMTP_MAX_RECIPIENTS)
        omitted = OMITTED_TOO_LARGE;
    m->exchange = exchange_new(m->context.ends[CLIENT], m->context.ends[SERVER]);
    struct message *request = m->exchange->request = smtp_take(&m->session, &m->exchange->arena, now_ns);
    if (omitted) {
        request->omitted = slice_of(omitted);
        request->body = S("");
    }
    report_begin(&m->context, m->exchange);
}

/* With a `code` of 0, no reply came. */
static void end_exchange(struct mail_stream *m, int code, struct slice text, int64_t now_ns)
{
    m->refusal = 0;
    if (!m->exchange)
        return;
    if (code) {
        struct message *response = m->exchange->response = smtp_response(&m->exchange->arena, code, text);
        response->started_ns = response->ended_ns = now_ns;
    } else {
        tally_of(m->context.output->tally, requests_unanswered)++;
    }
    report_end(&m->context, TAKE(m->exchange));
}

static void report_refusal(struct mail_stream *m, int64_t now_ns)
{
    if (!m->refusal || m->exchange)
        return;
    begin_exchange(m, OMITTED_NEVER_SENT, now_ns);
    end_exchange(m, m->refusal, S(""), now_ns);
}

static void lose_place(struct mail_stream *m, int64_t now_ns)
{
    end_exchange(m, 0, S(""), now_ns);
    report_loss(&m->context, m->session.mail ? m->session.mail->started_ns : m->last_ns, now_ns);
    smtp_free(&m->session);
    buffer_free(&m->reply);
    m->adrift = true;
}

static void read_command(struct mail_stream *m, int64_t now_ns)
{
    enum smtp_verb verb = smtp_next(&m->session, now_ns).verb;
    if (verb == SMTP_MESSAGE && m->session.mail)
        begin_exchange(m, NULL, now_ns);
    else if (verb == SMTP_MESSAGE || verb == SMTP_TOO_LONG || smtp_unread(&m->session).len > MAX_BODY_BYTES)
        lose_place(m, now_ns);
    else if (verb == SMTP_RSET || verb == SMTP_QUIT)
        report_refusal(m, now_ns);
}

static void start_tls(struct mail_stream *m)
{
    struct stream_context context = m->context;
    m->tls = ++context.depth < MAX_DEPTH ? stream_tls(&context) : stream_opaque(&context, UNREADABLE_TLS);
}

static void read_reply(struct mail_stream *m, struct slice line, int64_t now_ns)
{
    uint64_t code;
    if (line.len < CODE_DIGITS || !slice_to_u64(slice_head(line, CODE_DIGITS), &code) || code < 200 ||
        code > 599) {
        lose_place(m, now_ns);
        return;
    }
    if (slice_starts_with(slice_from(line, CODE_DIGITS), S("-")))
        return;
    enum smtp_verb verb = m->session.unanswered;
    if (verb == SMTP_STARTTLS && code == READY) {
        smtp_free(&m->session);
        start_tls(m);
        return;
    }
    if (verb == SMTP_MESSAGE)
        end_exchange(m, (int)code, slice_from(line, CODE_DIGITS + 1), now_ns);
    else if (code >= FIRST_REFUSAL && m->session.mail)
        m->refusal = (int)code;
    if (verb == SMTP_MAIL)
        report_refusal(m, now_ns);
    smtp_replied(&m->session, (int)code);
    read_command(m, now_ns);
}

static void feed_replies(struct mail_stream *m, struct slice bytes, int64_t now_ns)
{
    while (bytes.len && !m->adrift && !m->tls) {
        bool ends = slice_find_byte(bytes, '\n') != NOT_FOUND;
        buffer_add(&m->reply, slice_head(slice_cut(&bytes, '\n'), SMTP_MAX_LINE_BYTES - m->reply.len));
        if (ends) {
            read_reply(m, slice_trim(buffer_slice(&m->reply)), now_ns);
            m->reply.len = 0;
        }
    }
    if (m->tls && bytes.len)
        m->tls->ops->feed(m->tls, SERVER, bytes, now_ns);
}

static void feed(struct stream *stream, enum side from, struct slice bytes, int64_t now_ns)
{
    struct mail_stream *m = (struct mail_stream *)stream;
    if (m->tls) {
        m->tls->ops->feed(m->tls, from, bytes, now_ns);
        return;
    }
    m->adrift &= from == SERVER || !smtp_client_opens(bytes);
    if (m->adrift) {
        report_unreadable(&m->context, UNREADABLE_OTHER, bytes.len, now_ns);
        report_loss(&m->context, now_ns, now_ns);
    } else if (from == SERVER) {
        feed_replies(m, bytes, now_ns);
    } else {
        smtp_feed(&m->session, bytes);
        read_command(m, now_ns);
    }
    m->last_ns = now_ns;
}

static void gap(struct stream *stream, enum side from, uint64_t lost, int64_t now_ns)
{
    struct mail_stream *m = (struct mail_stream *)stream;
    if (m->tls)
        m->tls->ops->gap(m->tls, from, lost, now_ns);
    else
        lose_place(m, now_ns);
}

static void end(struct stream *stream, enum side from, bool orderly, int64_t now_ns)
{
    struct mail_stream *m = (struct mail_stream *)stream;
    if (m->tls) {
        m->tls->ops->end(m->tls, from, orderly, now_ns);
    } else if (from == SERVER) {
        report_refusal(m, now_ns);
        end_exchange(m, 0, S(""), now_ns);
        bool cut_off = m->session.mail && m->session.reading != SMTP_IN_COMMANDS;
        /* Commands are left unread if the replies to those before them were not captured. */
        if (cut_off || slice_find_nocase(smtp_unread(&m->session), S("RCPT TO:")) != NOT_FOUND)
            lose_place(m, m->last_ns);
        m->adrift = false;
        smtp_free(&m->session);
        m->session.unanswered = SMTP_QUIT; /* nothing that the client still sends is acted on */
    }
}

static void wake(struct stream *stream, int64_t now_ns)
{
    struct mail_stream *m = (struct mail_stream *)stream;
    if (m->tls)
        m->tls->ops->wake(m->tls, now_ns);
}

static size_t held_bytes(const struct stream *stream)
{
    const struct mail_stream *m = (const struct mail_stream *)stream;
    return sizeof(*m) + smtp_held_bytes(&m->session) + m->reply.capacity +
           (m->exchange ? m->exchange->arena.held_bytes : 0) + (m->tls ? m->tls->ops->held_bytes(m->tls) : 0);
}

static void release(struct stream *stream)
{
    struct mail_stream *m = (struct mail_stream *)stream;
    if (m->tls)
        m->tls->ops->release(m->tls);
    exchange_free(m->exchange);
    smtp_free(&m->session);
    buffer_free(&m->reply);
    free(m);
}

struct stream *stream_smtp(const struct stream_context *context)
{
    static const struct stream_ops ops = {feed, gap, end, wake, held_bytes, release};
    struct mail_stream *m = must_alloc(sizeof(*m));
    *m = (struct mail_stream){.stream = {&ops}, .context = *context, .last_ns = context->opened_ns};
    report_lasting(context, false);
    return &m->stream;
}
