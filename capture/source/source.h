/* Where packets come from: a network interface or a capture file. */
#pragma once

#include "capture/packet/packet.h"
#include "capture/source/infile.h"
#include "capture/steady.h"
#include "core/base/counter.h"
#include "core/base/error.h"

struct source;

/* `interface` may be "any". Packets are kept for us from the moment this returns. */
MUST_CHECK struct source *source_open_live(const char *interface, size_t ring_bytes, struct error *err);
/* A pcap or pcapng file; "-" is standard input. */
MUST_CHECK struct source *source_open_file(const char *path, struct error *err);
/* The same, for a file of which nothing has been consumed. Takes `in`, even if it fails. */
MUST_CHECK struct source *source_open_infile(struct infile *in, struct error *err);
/* Whether the paths, of which there is at least one, are several or name a folder. */
bool source_is_series(const char *const *paths, size_t count);
/* Files and folders of files, read as one capture in order of time. Damage in one fails it at the end. */
MUST_CHECK struct source *source_open_series(const char *const *paths, size_t count, struct error *err);
void source_close(struct source *source);

/* Passes only the packets that match a BPF expression. Call it once, before source_next(). */
MUST_CHECK bool source_set_filter(struct source *source, const char *expression, struct error *err);

enum { SOURCE_MAGIC_BYTES = 4 };

/* Whether a file that starts with these bytes is pcap or pcapng. */
bool source_recognises(struct slice first_bytes);

/* From within source_next(), `on_secrets` borrows each TLS key log that a file embeds. */
void source_on_secrets(struct source *source, void (*on_secrets)(void *user, struct slice key_log),
                       void *user);

enum source_status {
    SOURCE_PACKET, /* `*packet` is filled, and valid until the next call */
    SOURCE_IDLE,   /* nothing is waiting on the interface or pipe. Poll source_fd(), with a timeout */
    SOURCE_END,
    SOURCE_FAILED, /* `err` says why. The packets before it were good */
};

/* Never waits for a packet. */
MUST_CHECK enum source_status source_next(struct source *source, struct packet *packet, struct error *err);
/* Readable when an idle source has more. */
int source_fd(const struct source *source);
/*
 * Asks for SOURCE_END. A live source first hands over what the kernel took in before now, which takes a
 * moment: keep calling source_next(). Safe in a signal handler or from another thread.
 */
void source_stop(struct source *source);

/* After SOURCE_IDLE: the time, by the packets' clock, up to which there was no more traffic. */
int64_t source_seen_until_ns(const struct source *source);

/* A live packet may reach source_next() this long after its time. */
#define SOURCE_DELAY_NS INT64_C(100000000)

/* That by which a live source's packets are timed; NULL for any other. */
const struct steady_clock *source_clock(const struct source *source);

/* A time in which the interface was down or gone. Zeroed, there was none. */
struct outage {
    int64_t from_ns, until_ns;
    bool is_new, goes_on;
};

/* What there was of one since the last call. Call it several times a second: it also takes up a new
 * interface. */
struct outage source_look_for_outage(struct source *source);

struct source_progress source_progress(const struct source *source);
/* What was dropped or left out before source_next(), up to now. Valid until the next call. */
struct counters source_counters(struct source *source);
