#include "report/formats.h"

const struct report_format json_format = {"json"};

void report_write_json(struct buffer *out, const struct report *report UNUSED)
{
    buffer_add(out, S("{}"));
}
