#include "cli/report_text.h"

#include "cli/terminal.h"

void print_decision(FILE *to, const struct report *report)
{
    print_lines(to, STYLE_BOLD, report->decision.headline, 0);
    EACH (reason, report->decision.reasons)
        print_lines(to, STYLE_PLAIN, *reason, 0);
}

static bool write_text(void *state UNUSED, FILE *to, const struct report *report, struct error *err UNUSED)
{
    print_decision(to, report);
    return true;
}

const struct report_format text_format = {.name = "text", .write = write_text};
