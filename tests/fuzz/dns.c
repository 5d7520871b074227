#include "replay/sandbox/dns.h"
#include "core/base/reader.h"
#include "tests/support/fuzz.h"

enum { ANSWER_BYTES = 16, ANSWER_COUNT_AT = 7, MAX_UDP_REPLY_BYTES = 512 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(dns_free) struct dns dns = {0};
    AUTO_BUFFER struct buffer reply = {0};
    AUTO_BUFFER struct buffer again = {0};
    if (!dns_answer(&dns, slice_at(data, size), &reply)) {
        assert(reply.len == 0 && dns.names.count == 0);
        return 0;
    }
    assert(reply.len <= size + ANSWER_BYTES && reply.len <= MAX_UDP_REPLY_BYTES);
    assert(memcmp(reply.ptr, data, 2) == 0);
    assert(!dns_answer(&dns, buffer_slice(&reply), &again)); /* a reply is never answered */
    assert(dns_answer(&dns, slice_at(data, size), &again));
    assert(slice_equal(buffer_slice(&reply), buffer_slice(&again)));

    if (reply.ptr[ANSWER_COUNT_AT]) {
        struct reader address = reader_of(slice_from(buffer_slice(&reply), reply.len - 4));
        const char *name = dns_name_of(&dns, read_be32(&address));
        assert(name && *name && strlen(name) < 256);
        assert(name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_.?")] == '\0');
    }
    return 0;
}
