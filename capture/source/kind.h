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
    struct source_progress progress;
};

struct source_ops {
    enum source_status (*next)(struct source *source, struct packet *packet, struct error *err);
    struct counters (*counters)(struct source *source); /* may be NULL */
    void (*close)(struct source *source);
};

/* For the kinds that libpcap reads. On SOURCE_FAILED, pcap_geterr() says why. */
enum source_status next_from_pcap(pcap_t *pcap, struct packet *packet);
MUST_CHECK bool check_link_type(pcap_t *pcap, struct error *err);
