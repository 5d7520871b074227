#include "report/formats.h"

const struct report_format junit_format = {"junit"};
