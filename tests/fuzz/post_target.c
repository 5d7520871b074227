/* Whatever URL is accepted has a host to dial, and nothing that could break a request's head. */
#include "core/net/post.h"
#include "tests/support/fuzz.h"

static void check_is_one_word(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        assert(text.ptr[i] > ' ');
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct post_target to;
    struct error err;
    if (!post_target_read(&arena, slice_at(data, size), &to, &err))
        return 0;
    assert(to.host[0] && slice_contains(to.authority, slice_of(to.host)));
    assert(slice_starts_with(to.target, S("/")) && !slice_contains(to.authority, S("@")));
    check_is_one_word(to.authority);
    check_is_one_word(to.target);
    check_is_one_word(slice_from(to.authorization, strlen("Basic ")));
    return 0;
}
