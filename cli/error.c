#include "cli/command.h"

#include <stdio.h>

enum exit_status report_error(const struct error *err)
{
    fprintf(stderr, "understudy: %s\n", err->cause);
    if (err->hint[0])
        fprintf(stderr, "  hint: %s\n", err->hint);
    return err->machine ? EXIT_MACHINE : EXIT_BAD_INPUT;
}
