/* The text of --faults, and the same as YAML. The spelling that comes of either is its own. */
#include "sink/faults/faults.h"
#include "tests/support/fuzz.h"

static void assert_settled(struct arena *arena, struct slice canonical)
{
    struct slice again = {0};
    struct error err;
    bool is_read = faults_check(arena, canonical, &again, &err);
    assert(is_read && slice_equal(again, canonical));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice text = slice_at(data, size), canonical = {0};
    struct error err = {0};
    if (faults_check(&arena, text, &canonical, &err))
        assert_settled(&arena, canonical);
    const struct yaml *root = yaml_parse(&arena, "faults.yaml", text, &err);
    if (root && faults_from_yaml(&(struct settings){&arena, "faults.yaml"}, root, &canonical, &err))
        assert_settled(&arena, canonical);
    return 0;
}
