/*
 * The names and cookies of conversations that left before they were quiet. However many leave, none is
 * forgotten while its next turn may still come: these are Bloom filters, which err only towards a doubt.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct departures {
    int64_t keep_ns;
    struct generation {
        uint64_t *bits; /* NULL while it is empty */
        int64_t first_ns, last_ns;
    } newer, older;
};

/* `key` is a well-mixed hash. */
void departures_add(struct departures *d, uint64_t key, int64_t now_ns);
bool departures_have(const struct departures *d, uint64_t key, int64_t now_ns);
void departures_free(struct departures *d);
