/* What each kind of source provides. */
#pragma once

#include "capture/source/source.h"

#include <pcap/pcap.h>
#include <stdatomic.h>

/* The first member of each kind's own state. */
struct source {
    const struct source_ops *ops;
    int fd;
    atomic_bool stopping;
    void (*on_secrets)(void *user, struct slice key_log);
    void *secrets_user;
};

struct source_ops {
    enum source_status (*next)(struct source *source, struct packet *packet, struct error *err);
    int64_t (*seen_until_ns)(const struct source *source); /* NULL if it is never idle */
    struct source_progress (*progress)(const struct source *source);
    struct counters (*counters)(struct source *source); /* may be NULL */
    void (*close)(struct source *source);
};

MUST_CHECK bool check_link_type(int link_type, struct error *err);
