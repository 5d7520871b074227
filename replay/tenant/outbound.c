#include "replay/tenant/outbound.h"

#include "core/base/codec.h"
#include "core/base/utf8.h"
#include "core/case/document.h"
#include "core/wire/credential.h"
#include "core/wire/url.h"

/* Each proxy in front of a server may decode a path once more. */
enum { MAX_DECODINGS = 4 };

struct endpoint endpoint_of(struct slice authority, struct slice default_port)
{
    struct slice name = host_without_port(authority), port = slice_from(authority, name.len + 1);
    if (slice_skip(&name, S("[")))
        name = slice_cut(&name, ']');
    return (struct endpoint){name, port.len ? port : default_port};
}

/* Some servers drop what follows a semicolon, and spaces. */
static bool is_dot_segment(struct slice segment)
{
    struct slice name = slice_cut(&segment, ';');
    for (size_t i = 0; i < name.len; i++)
        if (name.ptr[i] != '.' && name.ptr[i] != ' ')
            return false;
    return slice_contains(name, S("."));
}

bool path_stays_put(struct slice path)
{
    AUTO_ARENA struct arena scratch = {0};
    if (!slice_starts_with(path, S("/")) || slice_contains(path, S("#")))
        return false;
    for (int round = 0;; round++) {
        struct slice decoded = url_decode(&scratch, path, URL_PATH);
        if (decoded.len == path.len)
            break;
        if (round == MAX_DECODINGS)
            return false;
        path = decoded;
    }
    if (slice_starts_with(path, S("//")) || !utf8_is_valid(path))
        return false;
    for (size_t i = 0; i < path.len; i++)
        if ((uint8_t)path.ptr[i] < ' ' || path.ptr[i] == '\\')
            return false;
    while (path.len) {
        struct slice segment = slice_cut(&path, '/');
        if (is_dot_segment(
                slice_head(segment, min_size(slice_find_byte(segment, '?'), slice_find_byte(segment, '#')))))
            return false;
    }
    return true;
}

static bool names_override(struct slice name)
{
    AUTO_BUFFER struct buffer letters = {0};
    for (size_t i = 0; i < name.len; i++)
        if (is_alpha(name.ptr[i]))
            buffer_add_byte(&letters, name.ptr[i]);
    /* PHP reads a dot or a space in a name as an underscore. A plain "method" is JSON-RPC's, or data. */
    struct slice word = buffer_slice(&letters);
    return slice_ends_with_nocase(word, S("methodoverride")) ||
           slice_is_one_of(word, "xhttpmethod xmethod xoriginalmethod") ||
           (slice_is_one_of(word, "method httpmethod") && !is_alpha(name.ptr[0]));
}

bool overrides_method(const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    EACH (header, request->headers)
        if (names_override(header->name))
            return true;
    const struct json *documents[] = {document_of_form(&scratch, target_query(request->target)),
                                      document_of_body(&scratch, request)};
    for (size_t i = 0; i < COUNT_OF(documents); i++)
        EACH_JSON (member, documents[i])
            if (names_override(json_key(&scratch, member)))
                return true;
    return slice_starts_with_nocase(message_media_type(request), S("multipart/")) &&
           slice_contains(request->body, S("name=\"_method\""));
}

/* These name another destination, or ask for a part of a body, which redaction could not read. */
static bool steers(struct arena *arena, struct slice name)
{
    char *dashed = (char *)arena_copy(arena, name).ptr;
    for (char *at = dashed; (at = strchr(at, '_'));)
        *at = '-';
    name = slice_at(dashed, name.len);
    static const struct slice prefixes[] = {S_INIT("x-forwarded-"), S_INIT("x-original-"), S_INIT("x-envoy-"),
                                            S_INIT("x-rewrite-"), S_INIT("proxy-")};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (slice_starts_with_nocase(name, prefixes[i]))
            return true;
    return slice_is_one_of(name, "accept-charset accept-encoding destination forwarded if-range range x-host "
                                 "x-http-host-override x-override-url");
}

struct credential {
    enum key_place place;
    struct slice name, sent; /* of a header, with the value that the candidate gave it; or of a parameter */
};

static struct credential credential_of(struct arena *arena, const struct tenant *tenant,
                                       const struct message *request)
{
    struct slice authorization = message_header(request, "authorization");
    if (tenant->key_place == KEY_IN_HEADER)
        return (struct credential){KEY_IN_HEADER, tenant->key_name,
                                   message_header(request, arena_copy(arena, tenant->key_name).ptr)};
    if (tenant->key_place != KEY_AS_SENT)
        return (struct credential){tenant->key_place, tenant->key_name, authorization};
    if (slice_starts_with_nocase(authorization, S("basic ")))
        return (struct credential){KEY_AS_BASIC, .sent = authorization};
    if (authorization.len)
        return (struct credential){KEY_IN_HEADER, S("authorization"), authorization};
    EACH (header, request->headers)
        if (is_credential_name(header->name) && !slice_is_one_of(header->name, "cookie") &&
            !steers(arena, header->name))
            return (struct credential){KEY_IN_HEADER, header->name, header->value};
    struct slice name, value;
    for (struct slice query = target_query(request->target); form_next(&query, &name, &value);)
        if (is_credential_name(url_decode(arena, name, URL_FORM)))
            return (struct credential){KEY_IN_QUERY, url_decode(arena, name, URL_FORM)};
    return (struct credential){KEY_AS_BEARER};
}

/* A key is the password, or the user where the password is empty or a mere "X". With a colon it is both. */
static struct slice basic_value(struct arena *arena, struct slice key, struct slice sent)
{
    AUTO_BUFFER struct buffer decoded = {0}, encoded = {0};
    slice_cut(&sent, ' ');
    struct slice password = base64_decode(&decoded, slice_trim(sent)) ? buffer_slice(&decoded) : S("");
    struct slice user = slice_cut(&password, ':');
    if (!slice_contains(key, S(":")))
        key = password.len > 1 ? arena_printf(arena, "%.*s:%.*s", FMT(user), FMT(key))
                               : arena_printf(arena, "%.*s:%.*s", FMT(key), FMT(password));
    base64_encode(&encoded, key);
    return buffer_move(&encoded, arena);
}

/* "Bearer " or "Token token=", if the value starts with such a thing. */
static struct slice scheme_of(struct slice value)
{
    size_t len = 0;
    while (len < value.len && (is_alpha(value.ptr[len]) || value.ptr[len] == '-'))
        len++;
    if (!slice_starts_with(slice_from(value, len), S(" ")))
        return S("");
    return slice_head(
        value, len + strlen(slice_starts_with(slice_from(value, len), S(" token=")) ? " token=" : " "));
}

static void add_key_header(struct arena *arena, struct outbound *out, struct credential c, struct slice key)
{
    struct slice scheme = S("Bearer ");
    if (c.place == KEY_AS_BASIC) {
        scheme = S("Basic ");
        key = *list_push(arena, &out->secrets) = basic_value(arena, key, c.sent);
    } else if (c.place == KEY_IN_HEADER) {
        scheme = scheme_of(c.sent);
    }
    message_add_header(arena, out->request, c.place == KEY_IN_HEADER ? c.name : S("authorization"),
                       arena_printf(arena, "%.*s%.*s", FMT(scheme), FMT(key)));
}

static struct slice target_with_key(struct arena *arena, struct slice base, struct slice target,
                                    struct credential c, struct slice key)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, base);
    buffer_add(&out, target_path(target));
    char separator = '?';
    if (c.place == KEY_IN_QUERY && key.len) {
        buffer_add_byte(&out, separator);
        url_encode(&out, c.name, URL_PATH);
        buffer_add_byte(&out, '=');
        url_encode(&out, key, URL_PATH);
        separator = '&';
    }
    for (struct slice query = target_query(target); query.len;) {
        struct slice field = slice_cut(&query, '&');
        struct slice name = url_decode(arena, slice_head(field, slice_find_byte(field, '=')), URL_FORM);
        if (is_credential_name(name) || (c.place == KEY_IN_QUERY && slice_equal(name, c.name)))
            continue;
        buffer_add_byte(&out, separator);
        buffer_add(&out, field);
        separator = '&';
    }
    return buffer_move(&out, arena);
}

static struct slice replaced(struct arena *arena, struct slice text, struct slice old, struct slice new)
{
    if (!old.len || !slice_contains(text, old))
        return text;
    AUTO_BUFFER struct buffer out = {0};
    for (size_t at; (at = slice_find(text, old)) != NOT_FOUND; text = slice_from(text, at + old.len)) {
        buffer_add(&out, slice_head(text, at));
        buffer_add(&out, new);
    }
    buffer_add(&out, text);
    return buffer_move(&out, arena);
}

static void add_spellings(struct arena *arena, slice_list *secrets, struct slice secret)
{
    AUTO_BUFFER struct buffer text = {0};
    *list_push(arena, secrets) = secret;
    url_encode(&text, secret, URL_PATH);
    *list_push(arena, secrets) = buffer_move(&text, arena);
    json_escape(&text, secret);
    struct slice escaped = *list_push(arena, secrets) = buffer_move(&text, arena);
    *list_push(arena, secrets) = replaced(arena, escaped, S("/"), S("\\/"));
}

struct outbound outbound_for(struct arena *arena, const struct tenant *tenant, const struct message *request)
{
    /* An agent that has the tenant's base path in its own URLs does not get it twice. */
    struct slice below = target_path(request->target);
    bool has_base = slice_skip(&below, tenant->base) && (!below.len || below.ptr[0] == '/');
    struct slice base = has_base ? S("") : tenant->base;
    struct credential c = credential_of(arena, tenant, request);
    struct outbound out = {
        .request = arena_new(arena, struct message),
        .tenant_root = arena_printf(arena, "%s://%.*s%.*s/", tenant->tls ? "https" : "http",
                                    FMT(tenant->authority), FMT(base)),
        .agent_root = arena_printf(arena, "%.*s://%.*s/", FMT(request->scheme), FMT(request->host)),
    };
    *out.request = (struct message){.method = request->method,
                                    .host = tenant->authority,
                                    .target = target_with_key(arena, base, request->target, c, tenant->key),
                                    .body = request->body};
    EACH (header, request->headers)
        if (!is_credential_name(header->name) && !header_is_transport(header->name) &&
            !steers(arena, header->name) &&
            !(c.place == KEY_IN_HEADER && slice_equal_nocase(header->name, c.name)))
            message_add_header(arena, out.request, header->name, header->value);
    message_add_header(arena, out.request, S("accept-encoding"), S("identity"));
    if (!tenant->key.len)
        return out;
    if (c.place != KEY_IN_QUERY)
        add_key_header(arena, &out, c, tenant->key);
    add_spellings(arena, &out.secrets, tenant->key);
    /* Of "user:password", the half that is no mere name or "X" is secret by itself. */
    struct slice password = tenant->key, user = slice_cut(&password, ':');
    if (password.len)
        add_spellings(arena, &out.secrets, password.len > 1 ? password : user);
    return out;
}

static struct slice brought_back(struct arena *arena, const struct outbound *sent, struct slice text)
{
    EACH (secret, sent->secrets)
        text = replaced(arena, text, *secret, S(MASK));
    return arena_copy(arena, replaced(arena, text, sent->tenant_root, sent->agent_root));
}

struct message *outbound_answer(struct arena *arena, const struct outbound *sent,
                                const struct message *response)
{
    struct message *copy = arena_new(arena, struct message);
    *copy = (struct message){.status = response->status,
                             .body = brought_back(arena, sent, response->body),
                             .omitted = arena_copy(arena, response->omitted),
                             .started_ns = response->started_ns,
                             .ended_ns = response->ended_ns};
    EACH (header, response->headers)
        if (!header_is_transport(header->name) && !is_credential_name(header->name) &&
            !slice_is_one_of(header->name, "alt-svc content-digest content-md5 digest"))
            message_add_header(arena, copy, brought_back(arena, sent, header->name),
                               brought_back(arena, sent, header->value));
    return copy;
}
