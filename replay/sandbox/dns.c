#include "replay/sandbox/dns.h"

#include "core/base/reader.h"

/* RFC 1035, sections 2.3.4, 3.2 and 4.1. */
enum { HEADER_BYTES = 12, MAX_LABEL_BYTES = 63, MAX_NAME_CHARS = 253 };
enum { TYPE_A = 1, CLASS_IN = 1, POINTER_TO_QUESTION = 0xc000 | HEADER_BYTES, TTL_SECONDS = 3600 };
enum {
    FLAG_REPLY = 0x8000,
    FLAG_OPCODE = 0x7800,
    FLAG_AUTHORITATIVE = 0x0400,
    FLAG_RECURSION_DESIRED = 0x0100,
    FLAG_RECURSION_AVAILABLE = 0x0080,
    SERVER_FAILURE = 2,
};

struct question {
    uint16_t id, flags, type, class;
    struct slice wire; /* echoed as it came: some resolvers check the letter case */
    char name[MAX_NAME_CHARS];
    size_t name_len;
};

static char name_char(char c)
{
    return (char)(is_alnum(c) || c == '-' || c == '_' ? to_lower(c) : '?');
}

/* A query's only name has nothing to point back to, so compression is refused with the overlong labels. */
static bool read_name(struct reader *r, struct question *q)
{
    for (size_t len; (len = read_u8(r)) != 0;) {
        bool dot = q->name_len > 0;
        if (len > MAX_LABEL_BYTES || q->name_len + dot + len > MAX_NAME_CHARS)
            return false;
        if (dot)
            q->name[q->name_len++] = '.';
        struct slice label = read_bytes(r, len);
        for (size_t i = 0; i < label.len; i++)
            q->name[q->name_len++] = name_char(label.ptr[i]);
    }
    return true;
}

static bool read_question(struct slice query, struct question *q)
{
    struct reader r = reader_of(query);
    q->id = read_be16(&r);
    q->flags = read_be16(&r);
    uint16_t questions = read_be16(&r);
    read_bytes(&r, 6); /* the other counts: what follows the question (EDNS) is ignored */
    if (q->flags & (FLAG_REPLY | FLAG_OPCODE) || questions != 1 || !read_name(&r, q))
        return false;
    q->type = read_be16(&r);
    q->class = read_be16(&r);
    q->wire = slice_between(query, HEADER_BYTES, query.len - r.rest.len);
    return !r.failed;
}

/* Zero once the names have run out. */
static uint32_t address_of(struct dns *dns, struct slice name)
{
    uint32_t *address = map_get(&dns->by_name, name);
    if (address)
        return *address;
    if (dns->names.count == DNS_MAX_NAMES)
        return 0;
    address = arena_new(&dns->arena, uint32_t);
    *address = FIRST_NAMED_ADDRESS + (uint32_t)dns->names.count;
    name = arena_copy(&dns->arena, name);
    *list_push(&dns->arena, &dns->names) = name.ptr;
    map_put(&dns->by_name, name, address);
    return *address;
}

static void add_be(struct buffer *out, uint32_t value, unsigned width)
{
    while (width-- > 0)
        buffer_add_byte(out, (char)(value >> 8 * width));
}

bool dns_answer(struct dns *dns, struct slice query, struct buffer *reply)
{
    struct question q = {0};
    if (!read_question(query, &q))
        return false;
    /* Other types get "no such record", upon which clients use the IPv4 address. */
    bool wants_address = q.type == TYPE_A && q.class == CLASS_IN && q.name_len > 0;
    uint32_t address = wants_address ? address_of(dns, slice_at(q.name, q.name_len)) : 0;
    uint32_t flags =
        FLAG_REPLY | FLAG_AUTHORITATIVE | FLAG_RECURSION_AVAILABLE | (q.flags & FLAG_RECURSION_DESIRED);

    add_be(reply, q.id, 2);
    add_be(reply, wants_address && !address ? flags | SERVER_FAILURE : flags, 2);
    add_be(reply, 1, 2);
    add_be(reply, address != 0, 2);
    add_be(reply, 0, 4);
    buffer_add(reply, q.wire);
    if (address) {
        add_be(reply, POINTER_TO_QUESTION, 2);
        add_be(reply, TYPE_A, 2);
        add_be(reply, CLASS_IN, 2);
        add_be(reply, TTL_SECONDS, 4);
        add_be(reply, sizeof(address), 2);
        add_be(reply, address, 4);
    }
    return true;
}

const char *dns_name_of(const struct dns *dns, uint32_t address)
{
    uint32_t index = address - FIRST_NAMED_ADDRESS;
    return index < dns->names.count ? dns->names.items[index] : NULL;
}

void dns_free(struct dns *dns)
{
    map_free(&dns->by_name);
    arena_free(&dns->arena);
    *dns = (struct dns){0};
}
