/* A BPF expression, as tcpdump takes it, for packets of whatever link types a file holds. */
#pragma once

#include "capture/packet/packet.h"
#include "core/base/error.h"

#include <pcap/pcap.h>

/* For the link type of `pcap`. Release with pcap_freecode(). */
MUST_CHECK bool filter_compile(pcap_t *pcap, const char *expression, struct bpf_program *program,
                               struct error *err);

struct packet_filter;

/* Copies the expression. Fails if it suits no common link. */
MUST_CHECK struct packet_filter *packet_filter_new(const char *expression, struct error *err);
/* Takes NULL. */
void packet_filter_free(struct packet_filter *filter);
/* Fails if the expression means nothing on the packet's link. */
MUST_CHECK bool packet_filter_test(struct packet_filter *filter, struct packet packet, bool *passes,
                                   struct error *err);
