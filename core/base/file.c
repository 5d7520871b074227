#include "core/base/file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

bool is_regular_file(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

int open_regular_file(const char *path)
{
    return strcmp(path, "-") != 0 && is_regular_file(path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}
