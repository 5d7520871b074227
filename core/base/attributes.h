/* Compiler attributes and the small macros that every folder uses. */
#pragma once

#include <stdlib.h>
#include <unistd.h>

#define MUST_CHECK __attribute__((warn_unused_result))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define UNUSED __attribute__((unused))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Runs `release(&variable)` at the end of the scope. Initialise at the declaration; never goto past it. */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_CLOSE AUTO(close_if_open)
#define AUTO_FREE AUTO(free_pointed_to)

/* Hands an AUTO pointer over to another owner. */
#define TAKE(pointer) \
    __extension__({ \
        __typeof__(pointer) taken_ = (pointer); \
        (pointer) = NULL; \
        taken_; \
    })

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(take_fd(fd));
}

static inline void free_pointed_to(void *pointer)
{
    free(*(void **)pointer);
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}
