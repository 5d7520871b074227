/* Conditional requests. Private to sink/state/. */
#pragma once

#include "core/wire/message.h"

static inline struct slice etag_core(struct slice etag)
{
    etag = slice_trim(etag);
    slice_skip(&etag, S("W/"));
    return slice_skip(&etag, S("\"")) ? slice_cut(&etag, '"') : etag;
}

/* Weak and strong ones compare alike, as most servers have it. */
static inline bool etag_is_among(struct slice etag, struct slice header)
{
    while (header.len) {
        struct slice listed = slice_trim(slice_cut(&header, ','));
        if (slice_equal(listed, S("*")) || (etag.len && slice_equal(etag_core(listed), etag_core(etag))))
            return true;
    }
    return false;
}

static inline bool etags_are_alike(const struct message *a, const struct message *b, const char *header)
{
    return slice_equal(message_header(a, header), message_header(b, header));
}
