/*
 * Reads files of whole exchanges, which other tools wrote, and tells of them in time order, as if they were
 * on the wire. It does no I/O, and what it reports never depends on where the input was split.
 */
#pragma once

#include "capture/exchange.h"
#include "core/base/counter.h"
#include "core/base/error.h"

enum import_format { IMPORT_NONE, IMPORT_HAR, IMPORT_GOREPLAY };

enum { IMPORT_HEAD_BYTES = 4096, IMPORT_WINDOW_BYTES = 128 * 1024 * 1024 };

/* Whether a file that starts with this byte is worth a look at its first IMPORT_HEAD_BYTES. */
bool import_may_start_with(char first);
enum import_format import_format_of(struct slice head);

struct import_options {
    uint16_t port;       /* the agent's, or 0 */
    size_t window_bytes; /* how much may wait to be put in order */
    const struct exchange_events *events;
    void (*on_time)(void *user, int64_t now_ns); /* before each event */
    void *user;
};

struct import;

struct import *import_new(const struct import_options *options);
/* Call import_finish() first. Takes NULL. */
void import_free(struct import *import);

/* Starts a file. The exchanges of several files are put in order together. */
void import_begin_file(struct import *import, enum import_format format);
/* An error names the entry and its line, but not the file. After one, only import_finish() may follow. */
MUST_CHECK bool import_feed(struct import *import, struct slice bytes, struct error *err);
MUST_CHECK bool import_end_file(struct import *import, struct error *err);
/* Tells of all that still waits. If a file was left unread or unfinished, what it may have gone on to hold is
 * a loss.
 */
void import_finish(struct import *import, bool files_remain);

/* Whether any exchange so far was one that the agent made. Without one, its actions are unknown. */
bool import_has_calls(const struct import *import);
bool import_has_port(const struct import *import, uint16_t port);
struct counters import_counters(const struct import *import);
