#include "core/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define FORMAT_INTO(array, format) \
    do { \
        va_list args; \
        va_start(args, format); \
        vsnprintf(array, sizeof(array), format, args); \
        va_end(args); \
    } while (0)

static void append_cause(struct error *err, const char *cause)
{
    size_t len = strlen(err->cause);
    snprintf(err->cause + len, sizeof(err->cause) - len, ": %.*s", (int)(sizeof(err->cause) - 3), cause);
}

void error_set(struct error *err, const char *format, ...)
{
    FORMAT_INTO(err->cause, format);
    err->hint[0] = '\0';
    err->machine = false;
}

void error_set_errno(struct error *err, const char *format, ...)
{
    int code = errno;
    FORMAT_INTO(err->cause, format);
    append_cause(err, strerror(code));
    err->hint[0] = '\0';
    err->machine = code == ENOSPC || code == EDQUOT || code == ENOMEM || code == EMFILE || code == ENFILE ||
                   code == EIO || code == ENOSYS;
    errno = code;
}

void error_prefix(struct error *err, const char *format, ...)
{
    struct error inner = *err;
    FORMAT_INTO(err->cause, format);
    append_cause(err, inner.cause);
}

void error_hint(struct error *err, const char *format, ...)
{
    FORMAT_INTO(err->hint, format);
}
