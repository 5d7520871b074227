#include "core/store/nats/address.h"

#include "core/base/buffer.h"
#include "core/store/stream.h"

#include <arpa/inet.h>

enum { DEFAULT_PORT = 4222, MAX_HOST_BYTES = 253 };

struct concealed {
    const char *shown, *whole;
};

/* Filled from the command line, before there are threads. */
static struct {
    struct arena arena;
    LIST(struct concealed) urls;
} concealed;

bool is_stream_url(const char *path)
{
    return slice_starts_with_nocase(slice_of(path), S("nats://")) ||
           slice_starts_with_nocase(slice_of(path), S("tls://"));
}

/* The last "@" ends the credential, so that a password may hold anything. */
static struct slice cut_credential(struct slice *rest)
{
    size_t at = slice_find_last_byte(*rest, '@');
    if (at == NOT_FOUND)
        return S("");
    struct slice credential = slice_head(*rest, at);
    *rest = slice_from(*rest, at + 1);
    return credential;
}

static struct slice cut_scheme(struct slice *rest)
{
    struct slice scheme = slice_cut(rest, ':');
    *rest = slice_from(*rest, 2);
    return scheme;
}

void stream_url_conceal(char *word)
{
    if (!is_stream_url(word) || !strchr(word, '@'))
        return;
    struct slice whole = arena_copy(&concealed.arena, slice_of(word)), rest = whole,
                 scheme = cut_scheme(&rest);
    cut_credential(&rest);
    struct slice shown = arena_printf(&concealed.arena, "%.*s://%.*s", FMT(scheme), FMT(rest));
    *list_push(&concealed.arena, &concealed.urls) = (struct concealed){shown.ptr, whole.ptr};
    memset(word, 0, whole.len);
    memcpy(word, shown.ptr, shown.len);
}

static const char *with_credential(const char *url)
{
    EACH (known, concealed.urls)
        if (strcmp(known->shown, url) == 0)
            return known->whole;
    return url;
}

static const char *unescaped(struct arena *arena, struct slice text)
{
    AUTO_BUFFER struct buffer out = {0};
    for (size_t i = 0; i < text.len; i++) {
        char byte = text.ptr[i];
        if (byte == '%' && i + 2 < text.len && hex_value(text.ptr[i + 1]) >= 0 &&
            hex_value(text.ptr[i + 2]) >= 0) {
            byte = (char)(hex_value(text.ptr[i + 1]) * 16 + hex_value(text.ptr[i + 2]));
            i += 2;
        }
        buffer_add_byte(&out, byte);
    }
    return arena_copy(arena, buffer_slice(&out)).ptr;
}

static bool is_made_of(struct slice text, struct slice marks, size_t max_len)
{
    for (size_t i = 0; i < text.len; i++)
        if (!is_alnum(text.ptr[i]) && slice_find_byte(marks, text.ptr[i]) == NOT_FOUND)
            return false;
    return text.len > 0 && text.len <= max_len;
}

static bool refuse(const char *reason, struct error *err)
{
    error_set(err, "cannot use the stream's URL: %s", reason);
    return fail_hint(err, "write it as nats://HOST:PORT/NAME, such as nats://127.0.0.1:4222/cases");
}

static bool parse_server(struct stream_address *address, struct arena *arena, struct slice text,
                         struct error *err)
{
    bool is_bracketed = slice_skip(&text, S("["));
    if (is_bracketed && !slice_contains(text, S("]")))
        return refuse("its host lacks a closing bracket", err);
    struct slice host = slice_cut(&text, is_bracketed ? ']' : ':');
    address->host = arena_copy(arena, host).ptr;
    struct in6_addr ignored;
    if (is_bracketed
            ? inet_pton(AF_INET6, address->host, &ignored) != 1 || (text.len && !slice_skip(&text, S(":")))
            : !is_made_of(host, S(".-_"), MAX_HOST_BYTES))
        return refuse("its host is neither one name nor one address", err);
    uint64_t port = DEFAULT_PORT;
    if (text.len && (!slice_to_u64(text, &port) || port == 0 || port > UINT16_MAX))
        return refuse("its port is not a number from 1 to 65535", err);
    address->port = (unsigned)port;
    address->server = arena_printf(arena, "nats://%s%s%s:%u", is_bracketed ? "[" : "", address->host,
                                   is_bracketed ? "]" : "", address->port)
                          .ptr;
    return true;
}

bool stream_address_parse(struct stream_address *address, struct arena *arena, const char *url,
                          struct error *err)
{
    if (!is_stream_url(url))
        return refuse("it starts with neither nats:// nor tls://", err);
    struct slice rest = slice_of(with_credential(url)), scheme = cut_scheme(&rest),
                 credential = cut_credential(&rest);
    *address = (struct stream_address){.url = arena_printf(arena, "%.*s://%.*s", FMT(scheme), FMT(rest)).ptr,
                                       .wants_tls = slice_equal_nocase(scheme, S("tls"))};
    if (credential.len) {
        bool has_password = slice_contains(credential, S(":"));
        address->user = unescaped(arena, slice_cut(&credential, ':'));
        address->password = has_password ? unescaped(arena, credential) : NULL;
    }
    if (!parse_server(address, arena, slice_cut(&rest, '/'), err))
        return false;
    rest.len -= slice_ends_with(rest, S("/"));
    if (!is_made_of(rest, S("-_"), MAX_STREAM_NAME_BYTES))
        return refuse(
            rest.len ? "a stream's name is up to 64 letters, digits, - and _" : "it names no stream", err);
    address->name = arena_copy(arena, rest).ptr;
    return true;
}
