#include "report/formats.h"

const struct report_format markdown_format = {"markdown"};
