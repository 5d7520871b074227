#include "capture/import/formats.h"

struct import {
    struct timeline timeline;
    enum import_format format; /* IMPORT_NONE between files */
    struct har har;
    struct goreplay goreplay;
};

bool import_may_start_with(char first)
{
    return first == '{' || first == '\xEF' || is_space(first) || (first >= '1' && first <= '3');
}

enum import_format import_format_of(struct slice head)
{
    head = slice_head(head, IMPORT_HEAD_BYTES);
    if (slice_starts_with(slice_trim(slice_without_bom(head)), S("{")) && slice_contains(head, S("\"log\"")))
        return IMPORT_HAR;
    return goreplay_starts(head) ? IMPORT_GOREPLAY : IMPORT_NONE;
}

#define IMPORT_ROW(name, meaning, fix) {#name, meaning, fix, 0},

struct import *import_new(const struct import_options *options)
{
    struct import *import = must_alloc(sizeof(*import));
    import->timeline = (struct timeline){.options = *options, .counters = { IMPORT_COUNTERS(IMPORT_ROW) }};
    TAILQ_INIT(&import->goreplay.oldest_first);
    return import;
}

void import_free(struct import *import)
{
    if (!import)
        return;
    buffer_free(&import->har.entry);
    agenda_free(&import->timeline.agenda);
    free(import);
}

void import_begin_file(struct import *import, enum import_format format)
{
    import->format = format;
    buffer_free(&import->har.entry);
    import->har = (struct har){0};
}

bool import_feed(struct import *import, struct slice bytes, struct error *err)
{
    return import->format == IMPORT_HAR ? har_feed(&import->har, &import->timeline, bytes, err)
                                        : goreplay_feed(&import->goreplay, &import->timeline, bytes, err);
}

bool import_end_file(struct import *import, struct error *err)
{
    bool whole = import->format == IMPORT_HAR ? har_end(&import->har, err)
                                              : goreplay_end(&import->goreplay, &import->timeline, err);
    if (whole)
        import->format = IMPORT_NONE;
    return whole;
}

void import_finish(struct import *import, bool files_remain)
{
    struct timeline *t = &import->timeline;
    int64_t read_until_ns = t->last_start_ns;
    goreplay_finish(&import->goreplay, t);
    /* A turn's entry holds its answer and yet comes before its calls, so it would pass for whole. */
    if (files_remain || import->format != IMPORT_NONE)
        timeline_doubt(t, read_until_ns, t->last_end_ns);
    timeline_drain(t);
}

bool import_has_calls(const struct import *import)
{
    return import->timeline.has_calls;
}

bool import_has_port(const struct import *import, uint16_t port)
{
    return port_set_has(&import->timeline.ports, port);
}

struct counters import_counters(const struct import *import)
{
    return (struct counters){import->timeline.counters, IMPORT_COUNTER_COUNT};
}
