/* Under any name, a file gives JSON objects in the order of its lines, or an error that names it. */
#include "cli/data_file.h"
#include "core/base/json.h"
#include "tests/support/fuzz_file.h"

static void check(const char *name, struct slice bytes)
{
    AUTO_ARENA struct arena arena = {0};
    const char *path = fuzz_file(&arena, name, bytes);
    struct data_rows rows = {0};
    struct error err = {0};
    bool is_read = data_file_read(&arena, path, bytes.len % 2, &rows, &err);
    unlink(path);
    assert(is_read || (strstr(err.cause, path) && err.hint[0]));
    size_t line = 1;
    EACH (row, rows.list) {
        assert(json_is(json_parse(&arena, row->json, NULL), JSON_OBJECT) && row->line >= line);
        line = row->line;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"records.csv", "records.json", "records.yaml", "records"};
    check(names[size / 2 % COUNT_OF(names)], slice_at(data, size));
    return 0;
}
