#include "report/formats.h"

const struct report_format html_format = {"html"};
