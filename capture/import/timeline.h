/* Holds whole exchanges for a while, and tells of their beginnings and ends in time order. */
#pragma once

#include "capture/cases/agenda.h"
#include "capture/import/import.h"
#include "capture/stream/stream.h"

// clang-format off
#define IMPORT_COUNTERS(X) \
    X(entries, "entries were read", NULL) \
    X(entries_not_http, "entries were not HTTP, such as data: URLs", NULL) \
    X(entries_replayed, "entries were answers that GoReplay got from its own target", NULL) \
    X(entries_unreadable, "entries held no readable HTTP message", \
      "record again, with GoReplay's --input-raw-override-snaplen and a larger --copy-buffer-size") \
    X(responses_unpaired, "responses had no request with their id", "read the earlier files of the series too") \
    X(exchanges, "exchanges were read", NULL) \
    X(exchanges_out_of_order, "exchanges came too late in the file to be put in order", "sort the file by time") \
    X(requests_unanswered, "requests had no response", NULL) \
    X(messages_unfinished, "messages were cut off", NULL) \
    X(bodies_not_exported, "bodies were left out of the file, whole or in part", \
      "export again with content, and raise the exporter's limit on bodies") \
    X(bodies_too_large, "bodies were omitted for being over 64 MiB", "keep bulk transfers out of the file") \
    X(bodies_undecodable, "bodies were omitted for an unknown or broken coding", "export the file again")
// clang-format on

#define IMPORT_ID(name, meaning, fix) IMPORT_##name,
enum { IMPORT_COUNTERS(IMPORT_ID) IMPORT_COUNTER_COUNT };

/* No entry may be larger: two bodies of the largest size, in base64, and their heads. */
enum { MAX_ENTRY_BYTES = 256 * 1024 * 1024 };

/* Its text, that decoded, and the copy that is kept. */
enum { ENTRY_COPIES = 3 };
#define ENTRY_PAST_BUDGET "it is too large for --max-memory, which can be raised"

struct timeline {
    struct import_options options;
    struct counter counters[IMPORT_COUNTER_COUNT];
    struct agenda agenda;
    size_t held_bytes;
    int64_t told_ns;                    /* the time of the last event */
    int64_t last_start_ns, last_end_ns; /* of the exchange added last; the latest of any */
    struct port_set ports;
    bool has_calls;
};

#define counted(timeline, name) ((timeline)->counters[IMPORT_##name].value)

/* The port in a request's host, or 0. */
uint16_t port_named_by(const struct message *request);

/* Takes the exchange, whose messages have their times and whose server has its port. */
void timeline_add(struct timeline *timeline, struct exchange *exchange);
/* Says that a call may be missing between these times. */
void timeline_doubt(struct timeline *timeline, int64_t from_ns, int64_t until_ns);
void timeline_drain(struct timeline *timeline);
