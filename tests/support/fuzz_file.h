/* For fuzz targets of code that opens its input by name. */
#pragma once

#include "core/store/io.h"
#include "tests/support/fuzz.h"

#include <fcntl.h>
#include <stdio.h>

static char fuzz_folder[] = "/tmp/understudy-fuzz-XXXXXX";

static void remove_fuzz_folder(void)
{
    rmdir(fuzz_folder);
}

/* Writes a file in a folder of this process's own, and returns its path. The caller removes it. */
static inline const char *fuzz_file(struct arena *arena, const char *name, struct slice bytes)
{
    static bool has_folder;
    has_folder = has_folder || (mkdtemp(fuzz_folder) && atexit(remove_fuzz_folder) == 0);
    assert(has_folder);
    const char *path = arena_printf(arena, "%s/%s", fuzz_folder, name).ptr;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool written = write_all(fd, bytes);
    assert(written);
    return path;
}
