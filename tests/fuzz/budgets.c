/* Text that is taken has one spelling, which is taken in its turn. */
#include "sink/budgets/budgets.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct error err;
    if (size > 1024 || !budgets_check(slice_at(data, size), &err))
        return 0;
    struct slice text = budgets_merge(&arena, S(""), slice_at(data, size));
    assert(budgets_check(text, &err) && slice_equal(budgets_merge(&arena, text, text), text));
    return 0;
}
