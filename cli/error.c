#include "cli/command.h"
#include "cli/log.h"
#include "cli/progress.h"
#include "cli/terminal.h"

static void log_error(const struct error *err)
{
    if (err->hint[0])
        log_add_text("hint", slice_of(err->hint));
    log_say(LOG_ERROR, slice_of(err->cause));
}

static void print_error(const struct error *err)
{
    flockfile(stderr);
    progress_clear();
    print_text(stderr, STYLE_BAD, S("understudy: "));
    print_lines(stderr, STYLE_PLAIN, slice_of(err->cause), 4);
    if (err->hint[0]) {
        print_text(stderr, STYLE_ACCENT, S("  hint: "));
        print_lines(stderr, STYLE_PLAIN, slice_of(err->hint), 8);
    }
    funlockfile(stderr);
}

enum exit_status report_error(const struct error *err)
{
    fflush(stdout); /* so that, in one log, the error follows the results that came before it */
    (log_takes(stderr) ? log_error : print_error)(err);
    return err->machine ? EXIT_MACHINE : EXIT_BAD_INPUT;
}
