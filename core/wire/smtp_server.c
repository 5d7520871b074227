#include "core/wire/smtp_server.h"

#define OK "250 2.0.0 OK"
#define TOO_LARGE "552 5.3.4 Message too large"
#define OUT_OF_ORDER "503 5.5.1 Bad sequence of commands"

static const char *challenge(struct smtp_server *server)
{
    /* "Password:" and "Username:", which some clients of LOGIN insist on. */
    static const char *const replies[] = {"235 2.7.0 Authenticated", "334 UGFzc3dvcmQ6", "334 VXNlcm5hbWU6"};
    return replies[server->challenges_left ? server->challenges_left-- : 0];
}

static const char *authenticate(struct smtp_server *server, struct slice argument)
{
    struct slice mechanism = slice_cut(&argument, ' ');
    bool is_login = slice_is_one_of(mechanism, "LOGIN");
    server->challenges_left = is_login ? 1 + !argument.len : 0;
    if (!is_login && !slice_is_one_of(mechanism, "PLAIN XOAUTH2"))
        return "504 5.5.4 Unknown mechanism";
    return is_login || argument.len ? challenge(server) : "334 ";
}

static bool announces_too_much(struct slice parameters)
{
    while (parameters.len) {
        struct slice value = slice_cut(&parameters, ' ');
        uint64_t size;
        if (slice_is_one_of(slice_cut(&value, '='), "SIZE") && slice_to_u64(value, &size))
            return size > MAX_BODY_BYTES;
    }
    return false;
}

static const char *reply_to(struct smtp_server *server, struct smtp_command command)
{
    const struct smtp *session = &server->session;
    switch (command.verb) {
    case SMTP_HELO:
        return "250 understudy";
    case SMTP_STARTTLS:
        return server->offers_tls ? "220 2.0.0 Ready for TLS" : "502 5.5.1 TLS is not on offer";
    case SMTP_AUTH:
        return authenticate(server, command.argument);
    case SMTP_AUTH_STEP:
        return slice_equal(command.argument, S("*")) ? "501 5.7.0 Cancelled" : challenge(server);
    case SMTP_MAIL:
        return announces_too_much(command.argument) ? TOO_LARGE : OK;
    case SMTP_RCPT:
        if (!session->mail || !command.address.len)
            return session->mail ? "501 5.1.3 No address" : OUT_OF_ORDER;
        return session->recipients > SMTP_MAX_RECIPIENTS ? "452 4.5.3 Too many recipients" : OK;
    case SMTP_DATA:
        return session->recipients ? "354 End with <CRLF>.<CRLF>" : OUT_OF_ORDER;
    case SMTP_CHUNK:
    case SMTP_MESSAGE:
        return session->recipients ? OK : OUT_OF_ORDER;
    case SMTP_RSET:
    case SMTP_NOOP:
        return OK;
    case SMTP_VRFY:
        return "252 2.0.0 Send, and see";
    case SMTP_QUIT:
        return "221 2.0.0 Bye";
    case SMTP_TOO_LONG:
        return "500 5.5.2 Line too long";
    default:
        return "500 5.5.2 Unknown command";
    }
}

/* One that is too large is passed on as well, so that the attempt is on record. */
static bool deliver(struct smtp_server *server, int64_t now_ns, struct buffer *out)
{
    AUTO_ARENA struct arena arena = {0};
    struct message *request = smtp_take(&server->session, &arena, now_ns);
    bool too_large = request->omitted.len;
    const struct message *response = server->deliver(server->user, request, &arena);
    if (too_large)
        buffer_add(out, S(TOO_LARGE "\r\n"));
    else if (response)
        smtp_write_reply(out, response);
    return too_large || response;
}

static void write_extensions(const struct smtp_server *server, struct buffer *out)
{
    buffer_printf(out,
                  "250-understudy\r\n250-PIPELINING\r\n250-8BITMIME\r\n250-SMTPUTF8\r\n250-SIZE %d\r\n"
                  "250-ENHANCEDSTATUSCODES\r\n%s250 AUTH PLAIN LOGIN XOAUTH2\r\n",
                  MAX_BODY_BYTES, server->offers_tls ? "250-STARTTLS\r\n" : "");
}

enum smtp_step smtp_serve(struct smtp_server *server, struct slice bytes, int64_t now_ns, struct buffer *out)
{
    struct smtp *session = &server->session;
    smtp_feed(session, bytes);
    for (struct smtp_command command; (command = smtp_next(session, now_ns)).verb;) {
        server->understood |= command.verb != SMTP_UNKNOWN && command.verb != SMTP_TOO_LONG;
        if (!server->understood)
            return SMTP_FOREIGN;
        size_t start = out->len;
        if (command.verb == SMTP_EHLO)
            write_extensions(server, out);
        else if (command.verb != SMTP_MESSAGE || !session->recipients)
            buffer_printf(out, "%s\r\n", reply_to(server, command));
        else if (!deliver(server, now_ns, out))
            return SMTP_CLOSE;
        if (command.verb == SMTP_QUIT || command.verb == SMTP_TOO_LONG)
            return SMTP_CLOSE;
        if (command.verb == SMTP_STARTTLS && server->offers_tls) {
            smtp_free(session); /* RFC 3207, 4.2: nothing from before the handshake counts */
            server->offers_tls = false;
            return SMTP_START_TLS;
        }
        uint64_t code = 0;
        slice_to_u64(slice_between(buffer_slice(out), start, start + 3), &code);
        smtp_replied(session, command.verb == SMTP_MESSAGE ? 0 : (int)code);
    }
    return SMTP_GO_ON;
}
