/*
 * A function that can fail returns false or NULL and fills the error that it takes last. The lowest
 * layer states the cause, callers prefix what they were doing, and only cli/ prints. An error never
 * quotes captured data.
 */
#pragma once

#include "core/base/attributes.h"

#include <stdbool.h>

struct error {
    bool machine; /* the machine cannot do it, as opposed to wrong usage or bad input */
    char cause[2048];
    char hint[1024]; /* the next step, or empty */
};

PRINTF_LIKE(2) void error_set(struct error *err, const char *format, ...);
/* Appends errno's text. A lack of space, memory or descriptors is put down to the machine. */
PRINTF_LIKE(2) void error_set_errno(struct error *err, const char *format, ...);
PRINTF_LIKE(2) void error_prefix(struct error *err, const char *format, ...);
PRINTF_LIKE(2) void error_hint(struct error *err, const char *format, ...);

static inline bool failure(void)
{
    return false;
}

/* The same as expressions that are false, for `return fail(err, ...)`. */
#define fail(err, ...) (error_set(err, __VA_ARGS__), failure())
#define fail_errno(err, ...) (error_set_errno(err, __VA_ARGS__), failure())
#define fail_while(err, ...) (error_prefix(err, __VA_ARGS__), failure())
#define fail_hint(err, ...) (error_hint(err, __VA_ARGS__), failure())
