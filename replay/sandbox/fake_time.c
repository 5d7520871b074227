#include "replay/sandbox/fake_time.h"

#include "core/base/buffer.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#define SHIFT_FILE "/dev/shm/.understudy-clock"
#define LIBRARY_COPY "/dev/shm/.understudy-faketime.so"

static const char *const variables[] = {
    ("FAKETIME_TIMESTAMP_FILE=" SHIFT_FILE), "FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1",
    "FAKETIME_FORCE_MONOTONIC_FIX=0",        "NO_FAKE_STAT=1",
};

const char *fake_time_find(struct arena *arena, struct error *err)
{
    glob_t found;
    if (glob("/usr/{lib/*,lib64,lib,local/lib}/{faketime,libfaketime}/libfaketimeMT.so.1", GLOB_BRACE, NULL,
             &found) != 0) {
        error_set(err, "--clock recorded needs libfaketime, which is not installed");
        error_hint(err, "install it: sudo apt install libfaketime");
        err->machine = true;
        return NULL;
    }
    const char *path = arena_copy(arena, slice_of(found.gl_pathv[0])).ptr;
    globfree(&found);
    return path;
}

/*
 * libfaketime 0.9.10 shifts the deadlines of these calls even on a monotonic clock that it leaves real, so
 * that Python's time.sleep() fails. The agent loads a copy that does not export them. The first place where a
 * name occurs is the table of dynamic symbols.
 */
static void withdraw_waits(char *library, size_t size)
{
    static const char *const names[] = {"clock_nanosleep"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *name = memmem(library, size, names[i], strlen(names[i]) + 1);
        if (name)
            name[0] = '_';
    }
}

static bool copy_library(struct arena *arena, const char *path)
{
    struct stat info;
    AUTO_CLOSE int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0 || fstat(from, &info) != 0)
        return false;
    size_t size = (size_t)info.st_size;
    char *library = arena_bytes(arena, size);
    if (read(from, library, size) != info.st_size)
        return false;
    withdraw_waits(library, size);
    AUTO_CLOSE int to = open(LIBRARY_COPY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0555);
    return to >= 0 && write(to, library, size) == info.st_size;
}

static string_list with_variables(struct arena *arena, string_list given)
{
    string_list env = {0};
    struct slice preloaded = S("");
    EACH (entry, given) {
        struct slice rest = slice_of(*entry);
        if (slice_skip(&rest, S("LD_PRELOAD=")))
            preloaded = rest;
        else if (!slice_starts_with(rest, S("FAKETIME")))
            *list_push(arena, &env) = *entry;
    }
    *list_push(arena, &env) = arena_printf(arena, "LD_PRELOAD=%.*s " LIBRARY_COPY, FMT(preloaded)).ptr;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        *list_push(arena, &env) = variables[i];
    *list_push(arena, &env) = NULL;
    env.count--;
    return env;
}

bool fake_time_install(struct arena *arena, struct order *agent, int *door, struct error *err)
{
    const char *library = agent->clock_library;
    *door = library ? open(SHIFT_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444)
                    : open("/dev/null", O_WRONLY | O_CLOEXEC);
    if (*door < 0 || !fake_time_shift(*door, 0) || (library && !copy_library(arena, library)))
        return fail_errno(err, "cannot prepare the agent's clock");
    if (library)
        agent->env = with_variables(arena, agent->env);
    return true;
}

/* Always as wide, so that the file is never seen empty or with the end of an older value. */
bool fake_time_shift(int door, int64_t seconds)
{
    char line[32];
    int len = snprintf(line, sizeof(line), "%+021" PRId64 "\n", seconds);
    return pwrite(door, line, (size_t)len, 0) == len;
}
