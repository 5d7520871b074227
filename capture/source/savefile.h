/* Parses pcap and pcapng. It is ours because libpcap refuses mixed link types, hides secrets and blocks. */
#pragma once

#include "capture/packet/packet.h"
#include "core/base/error.h"

enum { SAVEFILE_MAGIC_BYTES = 4, SAVEFILE_MAX_RECORD_BYTES = 64 * 1024 * 1024 };

struct savefile_interface {
    int link_type;
    uint32_t snapshot_len; /* 0 for no limit */
    uint64_t ticks_per_second;
    int64_t offset_seconds;
};

/* A zeroed one is at the start of a file. */
struct savefile {
    enum { SAVEFILE_UNKNOWN, SAVEFILE_PCAP, SAVEFILE_PCAPNG } format;
    bool big_endian;
    size_t record_header_len; /* pcap */
    struct arena arena;
    LIST(struct savefile_interface) interfaces; /* of this section; pcap has one */
    int64_t last_time_ns;
};

enum record_kind {
    RECORD_PARTIAL, /* nothing was taken: come back with `len` bytes */
    RECORD_PACKET,
    RECORD_SECRETS,
    RECORD_OTHER,
    RECORD_DAMAGED,
};

/* Borrows from the bytes that were parsed. */
struct record {
    size_t len;
    struct packet packet;
    struct slice secrets; /* lines of a TLS key log */
    const char *damage;
};

bool savefile_has_magic(struct slice first_bytes);
/* Takes the record that starts `bytes`. */
enum record_kind savefile_parse(struct savefile *file, struct slice bytes, struct record *record);
void savefile_free(struct savefile *file);
