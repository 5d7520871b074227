#include "cli/command.h"
#include "cli/progress.h"
#include "cli/terminal.h"

enum exit_status report_error(const struct error *err)
{
    fflush(stdout); /* so that, in one log, the error follows the results that came before it */
    flockfile(stderr);
    progress_clear();
    print_text(stderr, STYLE_BAD, S("understudy: "));
    print_lines(stderr, STYLE_PLAIN, slice_of(err->cause), 4);
    if (err->hint[0]) {
        print_text(stderr, STYLE_ACCENT, S("  hint: "));
        print_lines(stderr, STYLE_PLAIN, slice_of(err->hint), 8);
    }
    funlockfile(stderr);
    return err->machine ? EXIT_MACHINE : EXIT_BAD_INPUT;
}
