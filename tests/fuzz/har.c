#include "tests/fuzz/import.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    check_import(IMPORT_HAR, slice_at(data, size));
    return 0;
}
