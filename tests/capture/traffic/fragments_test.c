#include "capture/packet/fragments.h"
#include "tests/support/support.h"

static struct tally tally;
static struct slice whole;

static struct fragments *start(void)
{
    tally_init(&tally);
    return fragments_new(&tally);
}

static enum fragment_result add(struct fragments *all, uint32_t id, size_t offset, bool more,
                                struct slice bytes)
{
    return fragments_add(all, &(struct fragment){{.id = id}, offset, more, bytes}, &whole);
}

TEST(any_order_and_overlap_gives_the_datagram)
{
    for (uint64_t round = 1; round <= 200; round++) {
        uint64_t seed = round;
        struct slice sent = test_random_text(&seed, TEST_ANY_BYTE, 300);
        struct fragments *all = start();
        for (enum fragment_result result = FRAGMENT_TAKEN; sent.len && result != FRAGMENT_COMPLETES;) {
            size_t offset = test_random(&seed, sent.len) / 8 * 8, len = 8 + 8 * test_random(&seed, 5);
            result = add(all, 1, offset, offset + len < sent.len, slice_head(slice_from(sent, offset), len));
            assert_int_not_equal(result, FRAGMENT_IMPOSSIBLE);
            if (result == FRAGMENT_COMPLETES)
                assert_slice(whole, sent);
        }
        fragments_free(all);
        assert_int_equal(tally_of(&tally, fragments_incomplete), 0);
    }
}

TEST(fragments_that_disagree_are_never_mixed)
{
    struct fragments *all = start();
    add(all, 1, 0, true, S("aaaaaaaabbbbbbbb"));
    assert_int_equal(add(all, 1, 8, false, S("XXXXXXXXc")), FRAGMENT_TAKEN);
    assert_int_equal(tally_of(&tally, fragments_incomplete), 1);
    assert_int_equal(add(all, 1, 0, true, S("YYYYYYYY")), FRAGMENT_COMPLETES);
    assert_text(whole, "YYYYYYYYXXXXXXXXc");
    fragments_free(all);
}

TEST(the_wait_has_its_end)
{
    struct fragments *all = start();
    add(all, 1, 0, true, S("aaaaaaaa"));
    fragments_tick(all, FRAGMENTS_WAIT_NS - 1);
    assert_int_equal(tally_of(&tally, fragments_incomplete), 0);
    fragments_tick(all, FRAGMENTS_WAIT_NS);
    assert_int_equal(tally_of(&tally, fragments_incomplete), 1);
    assert_int_equal(add(all, 1, 8, false, S("b")), FRAGMENT_TAKEN);
    fragments_free(all);
}

TEST(the_oldest_make_room)
{
    enum { OFFSET = 64000, COUNT = FRAGMENTS_MAX_HELD_BYTES / OFFSET };
    struct fragments *all = start();
    for (uint32_t id = 0; id < COUNT; id++) {
        add(all, id, OFFSET, false, S("z"));
        fragments_tick(all, 0);
    }
    assert_in_range(tally_of(&tally, fragments_incomplete), 1, COUNT / 10);
    fragments_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_and_overlap_gives_the_datagram),
        cmocka_unit_test(fragments_that_disagree_are_never_mixed),
        cmocka_unit_test(the_wait_has_its_end),
        cmocka_unit_test(the_oldest_make_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
