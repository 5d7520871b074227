/* IP addresses. Their form always gives them away, so they need not spread. */
#include "redact/ids/ids.h"

#include <arpa/inet.h>

struct address {
    int family;
    uint8_t bytes[16];
};

static bool parse(struct slice text, struct address *a)
{
    char terminated[INET6_ADDRSTRLEN] = {0};
    if (text.len == 0 || text.len >= sizeof(terminated))
        return false;
    memcpy(terminated, text.ptr, text.len);
    *a = (struct address){slice_contains(text, S(":")) ? AF_INET6 : AF_INET};
    return inet_pton(a->family, terminated, a->bytes) == 1;
}

static void add_address(struct buffer *out, const struct address *a)
{
    char text[INET6_ADDRSTRLEN];
    buffer_add(out, slice_of(inet_ntop(a->family, a->bytes, text, sizeof(text))));
}

void canonical_ip_address(struct buffer *out, struct slice text)
{
    struct address a;
    if (parse(text, &a))
        add_address(out, &a);
}

bool is_ip_literal(struct slice host)
{
    struct address a;
    char ender = slice_skip(&host, S("[")) ? ']' : ':';
    return parse(slice_cut(&host, ender), &a);
}

/* Not loopback, a netmask, a whole network or the unspecified address. */
static bool could_be_somebodys(const struct address *a)
{
    const uint8_t *b = a->bytes;
    if (a->family == AF_INET6)
        return b[0] || b[1];
    return b[0] != 0 && b[0] != 127 && b[0] != 255 && (b[2] || b[3]);
}

/* "version 1.2.3.4", "Chrome/120.0.6099.1", "lib==1.2.3.4" */
static bool is_version(struct slice text, size_t start)
{
    struct span before = word_before(text, start);
    char joiner = byte_at(text, start - 1);
    if (slice_is_one_of(span_text(text, before), "is to"))
        before = word_before(text, before.start);
    return slice_is_one_of(
               span_text(text, before),
               "version versions ver v release build firmware sdk update upgrade upgraded section "
               "clause chapter paragraph oid") ||
           (joiner == '/' && is_upper(byte_at(text, before.start))) ||
           (joiner == '=' && is_any_of(byte_at(text, start - 2), "=<>~"));
}

static size_t ipv4_end(struct slice text, size_t start)
{
    if (byte_at(text, start - 1) == '.' && is_alnum(byte_at(text, start - 2)) &&
        !is_alpha(byte_at(text, start - 2)))
        return 0;
    size_t end = digits_end(text, start);
    for (int dots = 0; dots < 3; dots++) {
        if (byte_at(text, end) != '.')
            return 0;
        end = digits_end(text, end + 1);
    }
    bool goes_on =
        is_alpha(byte_at(text, end)) || (byte_at(text, end) == '.' && is_digit(byte_at(text, end + 1)));
    return goes_on || is_version(text, start) ? 0 : end;
}

static size_t ipv6_end(struct slice text, struct span word)
{
    if (byte_at(text, word.end) != ':' || word.end - word.start > 4)
        return 0;
    size_t end = word.start;
    while (end - word.start < INET6_ADDRSTRLEN &&
           (hex_value(byte_at(text, end)) >= 0 || byte_at(text, end) == ':'))
        end++;
    if (end <= word.end || is_alnum(byte_at(text, end)) ||
        (byte_at(text, end) == '.' && is_digit(byte_at(text, end + 1))))
        return 0;
    if (byte_at(text, end - 1) == ':' && byte_at(text, end - 2) != ':')
        end--;
    /* Neither "Face::add" or "a[1::2]" in code, nor the tail of a key's fingerprint, "a3:1f:…". */
    struct slice found = slice_between(text, word.start, end);
    return count_digits(found) && word.end - word.start >= 3 && found.len >= 7 ? end : 0;
}

void detect_ip_address(struct scan *s, struct span word)
{
    char next = byte_at(s->text, word.end);
    if ((next != '.' && next != ':') || s->role == ROLE_LABEL || scan_covers(s, word.start))
        return;
    struct span span = {word.start, next == '.' ? ipv4_end(s->text, word.start) : ipv6_end(s->text, word)};
    struct address a;
    if (span.end && parse(span_text(s->text, span), &a) && could_be_somebodys(&a))
        scan_learn(s, KIND_IP_ADDRESS, span);
}

/* In 2001:db8::/32 (RFC 3849) or 198.18.0.0/15 (RFC 2544), and in the unrouted 240/5 once that is crowded. */
void make_ip_address(struct buffer *out, struct dice *dice, struct slice original)
{
    struct address a = {slice_contains(original, S(":")) ? AF_INET6 : AF_INET, {0x20, 0x01, 0x0d, 0xb8}};
    size_t kept = 4, len = 16;
    if (a.family == AF_INET) {
        bool crowded = dice->attempt >= PATIENCE;
        a.bytes[0] = (uint8_t)(crowded ? 240 + roll(dice, 8) : 198);
        a.bytes[1] = (uint8_t)(crowded ? roll(dice, 256) : 18 + roll(dice, 2));
        kept = 2;
        len = 4;
    }
    for (size_t i = kept; i < len; i++)
        a.bytes[i] = (uint8_t)(1 + roll(dice, 254));
    add_address(out, &a);
}
