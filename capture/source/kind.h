/* What each kind of source provides. */
#pragma once

#include "capture/source/filter.h"
#include "capture/source/source.h"

#include <pcap/pcap.h>
#include <stdatomic.h>

enum { MAX_SOURCE_COUNTERS = 2 };

/* The first member of each kind's own state. */
struct source {
    const struct source_ops *ops;
    int fd;
    const struct steady_clock *clock; /* if it is live */
    atomic_bool stopping;
    void (*on_secrets)(void *user, struct slice key_log);
    void *secrets_user;
    struct packet_filter *filter; /* unless the kind does its own filtering */
    uint64_t filtered;
    struct counter account[MAX_SOURCE_COUNTERS];
};

struct source_ops {
    enum source_status (*next)(struct source *source, struct packet *packet, struct error *err);
    int64_t (*seen_until_ns)(const struct source *source); /* NULL if it is never idle */
    struct source_progress (*progress)(const struct source *source);
    struct counters (*counters)(struct source *source);                                   /* may be NULL */
    bool (*set_filter)(struct source *source, const char *expression, struct error *err); /* may be NULL */
    struct outage (*look_for_outage)(struct source *source);                              /* may be NULL */
    void (*close)(struct source *source);
};

MUST_CHECK bool check_link_type(int link_type, struct error *err);
