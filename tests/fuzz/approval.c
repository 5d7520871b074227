/* A request with nothing in it covers no sum, and wrapping an answer in a list takes away its yes. */
#include "sink/approvals/wording.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    const struct json *value = json_parse(&arena, slice_at(data, size), NULL);
    struct decimal sum;
    if (!value || !decimal_parse(S("150"), &sum))
        return 0;
    bool has_digit = slice_contains(value->raw, S("\\u"));
    for (size_t i = 0; i < size; i++)
        has_digit |= is_digit((char)data[i]);
    assert(has_digit || !request_covers(value, sum, sum));
    const struct json list = {.type = JSON_ARRAY, .count = 1, .first = (struct json *)value};
    assert(approval_stated(&list) == APPROVAL_UNANSWERED);
    return 0;
}
