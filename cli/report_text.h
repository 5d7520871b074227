/* A report in a terminal. */
#pragma once

#include "report/report.h"

extern const struct report_format text_format;

/* Its first lines alone: the warnings, the decision and its reasons. */
void print_decision(FILE *to, const struct report *report);
