#include "cli/preview.h"

#include "core/store/stream.h"

#include <sys/stat.h>

/* The agent waits meanwhile. */
enum { MAX_PREVIEWED_CASES = 2000 };

bool can_be_read_twice(const char *path)
{
    struct stat info;
    return strcmp(path, "-") != 0 && !slice_starts_with(slice_of(path), S("/dev/")) &&
           stat(path, &info) == 0 && (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode));
}

void preview_fixtures(const void *source, void (*visit)(void *user, struct agent_case *c), void *user)
{
    const struct previewed *previewed = source;
    AUTO_ARENA struct arena arena = {0};
    AUTO_INPUTS struct inputs inputs = {.scenarios.are_taken = true};
    word_list paths = {0};
    struct error err;
    EACH (path, previewed->paths)
        if (can_be_read_twice(*path) || is_stream_url(*path))
            *list_push(&arena, &paths) = *path;
    if (paths.count == 0 || !inputs_open(&inputs, &arena, paths, (word_list){0}, &err))
        return;
    for (size_t count = 0; count < MAX_PREVIEWED_CASES; count++) {
        AUTO_CASE struct agent_case *c = inputs_next(&inputs);
        if (!c)
            return;
        if (c->redacted || previewed->may_be_raw)
            visit(user, c);
    }
}
