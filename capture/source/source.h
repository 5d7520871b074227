/* Where packets come from: a network interface or a capture file. */
#pragma once

#include "capture/packet/packet.h"
#include "core/base/counter.h"
#include "core/base/error.h"

struct source;

/* `interface` may be "any". Packets are kept for us from the moment this returns. */
MUST_CHECK struct source *source_open_live(const char *interface, struct error *err);
/* A pcap or pcapng file; "-" is standard input. */
MUST_CHECK struct source *source_open_file(const char *path, struct error *err);
void source_close(struct source *source);

enum source_status {
    SOURCE_PACKET, /* `*packet` is filled, and valid until the next call */
    SOURCE_IDLE,   /* live only: nothing is waiting. Poll source_fd(), with a timeout */
    SOURCE_END,
    SOURCE_FAILED, /* `err` says why. The packets before it were good */
};

/* Never blocks on a live source. On a pipe it does, until a signal without SA_RESTART calls source_stop(). */
MUST_CHECK enum source_status source_next(struct source *source, struct packet *packet, struct error *err);
/* Readable when a live source has packets; -1 for a file. */
int source_fd(const struct source *source);
/*
 * Asks for SOURCE_END. A live source first hands over what the kernel took in before now, which takes a
 * moment: keep calling source_next(). Safe in a signal handler or from another thread.
 */
void source_stop(struct source *source);

/* A live packet may reach source_next() this long after its time. Tick no later than now less this. */
#define SOURCE_DELAY_NS INT64_C(100000000)

/* `total` is 0 when it is unknown: live, or from a pipe. */
struct source_progress {
    uint64_t done_bytes, total_bytes;
};

struct source_progress source_progress(const struct source *source);
/* What the kernel and the interface dropped, up to now. */
struct counters source_counters(struct source *source);
