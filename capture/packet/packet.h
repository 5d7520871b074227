/* A captured frame. */
#pragma once

#include "core/base/slice.h"

struct packet {
    int link_type;       /* libpcap's DLT_ number */
    struct slice bytes;  /* as captured */
    size_t original_len; /* on the wire: more than `bytes.len` if the capture cut it short */
    int64_t time_ns;
};
