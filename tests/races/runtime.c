/* Linked into the programs of `./dev races`: ThreadSanitizer's settings, and what libuv and glibc do out of
 * its sight. */
#include <dlfcn.h>
#include <sanitizer/tsan_interface.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name) */

const char *__tsan_default_options(void);
const char *__tsan_default_suppressions(void);

/*
 * Built in, so that a process reports to a file whatever becomes of its environment and its exit status.
 * Without io_sync=0, any two threads that use sockets or files would count as synchronised, which hides
 * races.
 */
const char *__tsan_default_options(void)
{
    return "log_path='" REPORTS_FOLDER "/report' io_sync=0 atexit_sleep_ms=0 second_deadlock_stack=1";
}

/*
 * uv_async_send() writes to an eventfd that the woken loop may then close. libuv makes the loop wait for the
 * sender with atomics of its own, which are not instrumented. It calls nothing of ours.
 */
const char *__tsan_default_suppressions(void)
{
    return "race:^uv_async_send$\n";
}

static long (*libc_syscall)(long, ...);
static void (*libc_flockfile)(FILE *), (*libc_funlockfile)(FILE *);

__attribute__((constructor)) static void find_libc(void)
{
    libc_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    libc_flockfile = (void (*)(FILE *))dlsym(RTLD_NEXT, "flockfile");
    libc_funlockfile = (void (*)(FILE *))dlsym(RTLD_NEXT, "funlockfile");
}

/*
 * libuv closes descriptors with syscall(), which is not intercepted. The next thread to be given the same
 * number would seem to race with the last one that had it.
 */
long syscall(long number, ...)
{
    long words[6];
    va_list args;
    va_start(args, number);
    for (size_t i = 0; i < 6; i++)
        words[i] = va_arg(args, long);
    va_end(args);
    if (number == SYS_close)
        return close((int)words[0]);
    if (!libc_syscall) /* a library's constructor runs before ours */
        find_libc();
    return libc_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

/* A stream's lock is glibc's own, not a pthread mutex. */
void flockfile(FILE *stream)
{
    libc_flockfile(stream);
    __tsan_acquire(stream);
}

void funlockfile(FILE *stream)
{
    __tsan_release(stream);
    libc_funlockfile(stream);
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name) */
