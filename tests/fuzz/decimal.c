/* A number that is read is written back as the same number, and cancels against its negative. */
#include "core/case/money.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct money money;
    if (!money_parse(&arena, slice_at(data, size), &money))
        return 0;
    struct decimal number, again;
    assert(decimal_parse(money.amount, &number));
    assert(decimal_parse(decimal_text(&arena, number, DECIMAL_DIGITS), &again));
    assert(decimal_add(&again, decimal_negated(number)) && decimal_sign(again) == 0);
    return 0;
}
