/* The headers by which an agent says which turn a call is for. */
#include "capture/cases/held.h"

#include <xxhash.h>

/* A 64-bit id is the low half of a 128-bit one. An id of zeros is no id. */
static bool read_hex(struct slice digits, uint8_t id[TRACE_ID_BYTES])
{
    if (digits.len != TRACE_ID_BYTES && digits.len != 2 * (size_t)TRACE_ID_BYTES)
        return false;
    memset(id, 0, TRACE_ID_BYTES);
    uint8_t *out = id + TRACE_ID_BYTES - digits.len / 2;
    int any = 0;
    for (size_t i = 0; i < digits.len; i += 2) {
        int high = hex_value(digits.ptr[i]), low = hex_value(digits.ptr[i + 1]);
        if (high < 0 || low < 0)
            return false;
        *out++ = (uint8_t)(high << 4 | low);
        any |= high | low;
    }
    return any;
}

/* W3C Trace Context: "00-<trace id>-<parent id>-<flags>". */
static bool read_traceparent(struct slice value, uint8_t id[TRACE_ID_BYTES])
{
    struct slice version = slice_cut(&value, '-'), digits = slice_cut(&value, '-');
    return version.len == 2 && digits.len == 2 * (size_t)TRACE_ID_BYTES && read_hex(digits, id);
}

/* "<trace id>-<span id>…" in B3 and Sentry, with ":" in Jaeger and "/" at Google. Only the first part stays.
 */
static bool read_leading_id(struct slice value, uint8_t id[TRACE_ID_BYTES])
{
    size_t len = 0;
    while (len < value.len && is_alnum(value.ptr[len]))
        len++;
    return read_hex(slice_head(value, len), id);
}

static bool read_configured(struct slice value, uint8_t id[TRACE_ID_BYTES])
{
    if (value.len == 0)
        return false;
    if (read_traceparent(value, id) || read_leading_id(value, id))
        return true;
    size_t root = slice_find(value, S("Root=")); /* X-Amzn-Trace-Id */
    if (root != NOT_FOUND) {
        struct slice rest = slice_from(value, root);
        value = slice_cut(&rest, ';');
    }
    XXH128_hash_t hash = XXH3_128bits(value.ptr, value.len);
    memcpy(id, &hash, TRACE_ID_BYTES);
    return true;
}

bool trace_id_read(const struct cases *cases, const struct message *request, uint8_t id[TRACE_ID_BYTES])
{
    const char *configured = cases->options.rules.trace_header;
    return (configured && read_configured(message_header(request, configured), id)) ||
           read_traceparent(message_header(request, "traceparent"), id) ||
           read_leading_id(message_header(request, "b3"), id) ||
           read_hex(message_header(request, "x-b3-traceid"), id);
}
