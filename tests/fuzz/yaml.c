/* Any input gives an error with its place, or a tree within the limits whose texts are C strings. */
#include "core/base/yaml.h"
#include "tests/support/fuzz.h"

static void check(const struct yaml *node, unsigned depth)
{
    assert(depth <= YAML_MAX_DEPTH && node->line > 0 && node->column > 0);
    assert(strlen(node->text.ptr) == node->text.len);
    EACH_YAML (child, node) {
        assert(node->type == (child->key ? YAML_MAP : YAML_LIST));
        assert(!child->key || !child->next || !slice_equal(child->key->text, child->next->key->text));
        check(child, depth + 1);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct error err;
    const struct yaml *root = yaml_parse(&arena, "f", slice_at(data, size), &err);
    if (root)
        check(root, 0);
    else
        assert(slice_starts_with(slice_of(err.cause), S("f:")) && err.hint[0]);
    return 0;
}
