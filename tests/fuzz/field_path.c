/* A path and a field, a line each. What covers a field also covers what is within it. */
#include "sink/ignore/ignore.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice rest = slice_at(data, size), path = slice_cut_line(&rest),
                 field = slice_trim(slice_cut_line(&rest));
    struct error err;
    if (field_path_check(path, &err) && field_path_covers(path, field) &&
        slice_find_byte(field, 0) == NOT_FOUND)
        assert(field_path_covers(path, arena_printf(&arena, "%.*s.inner", FMT(field))));
    return 0;
}
