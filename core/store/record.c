#include "core/store/record.h"

#include "core/case/case_json.h"

static bool is_readable(struct slice line)
{
    /* A value takes two bytes at least, so only a very long line can hold too many. */
    AUTO_ARENA struct arena scratch = {0};
    return line.len < MAX_RECORD_BYTES &&
           (line.len < 2 * JSON_MAX_VALUES || json_parse(&scratch, line, NULL));
}

bool record_write_case(struct buffer *out, const struct agent_case *c, struct slice header_key_id,
                       struct error *err)
{
    size_t start = out->len;
    case_write_json(out, c, header_key_id);
    if (!is_readable(slice_from(buffer_slice(out), start))) {
        out->len = start;
        error_set(err, "a case of %zu turns passes the limit of 512 MiB or 4 million JSON values",
                  c->turns.count);
        return fail_hint(err, "a shorter --settle ends conversations sooner");
    }
    buffer_add_byte(out, '\n');
    return true;
}
