#include "tests/support/support.h"

#include "capture/steady.h"

#define HOUR_NS (3600 * NS_PER_SECOND)
#define START_NS (400000 * HOUR_NS)

/* As steady_time(), at the given moment and with the wall clock so far ahead. */
static int64_t read_stamp(struct steady_clock *clock, int64_t stamp_ns, int64_t now_ns, int64_t ahead_ns)
{
    steady_reconsider(clock, stamp_ns, now_ns, now_ns + ahead_ns);
    return clock->latest_ns = stamp_ns - clock->offset_ns;
}

static void a_backlog_keeps_its_true_times_across_a_jump(void **state UNUSED)
{
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        int64_t jump_ns = (int64_t)(1 + test_random(&seed, 48)) * HOUR_NS * (round % 2 ? 1 : -1);
        size_t jumps_at = test_random(&seed, 20);
        struct steady_clock clock = {.latest_ns = START_NS};
        int64_t true_ns = START_NS, now_ns = START_NS + 60 * NS_PER_SECOND;
        for (size_t packet = 0; packet < 20; packet++) {
            true_ns += (int64_t)test_random(&seed, 3000) * NS_PER_MS;
            int64_t stamp_ns = true_ns + (packet >= jumps_at ? jump_ns : 0);
            assert_int_equal(read_stamp(&clock, stamp_ns, now_ns, jump_ns), true_ns);
        }
        assert_int_equal(clock.jumps, 1);
    }
}

static void a_jump_that_was_undone_is_still_taken_out(void **state UNUSED)
{
    struct steady_clock clock = {.latest_ns = START_NS};
    assert_int_equal(read_stamp(&clock, START_NS + HOUR_NS, START_NS, 0), START_NS);
    assert_int_equal(read_stamp(&clock, START_NS + 5, START_NS + 9, 0), START_NS + 5);
    assert_int_equal(clock.offset_ns, 0);
}

static void being_held_up_is_no_jump(void **state UNUSED)
{
    struct steady_clock clock = {.latest_ns = START_NS};
    steady_note_idle(&clock, START_NS + HOUR_NS);
    assert_int_equal(read_stamp(&clock, START_NS + 1, START_NS + HOUR_NS, 0), START_NS + 1);
    assert_int_equal(clock.jumps, 0);
}

static void a_jump_back_is_seen_after_a_longer_silence(void **state UNUSED)
{
    struct steady_clock clock = {.latest_ns = START_NS};
    int64_t now_ns = START_NS + 9 * HOUR_NS;
    steady_note_idle(&clock, now_ns - 2);
    steady_note_idle(&clock, now_ns - 1);
    assert_int_equal(read_stamp(&clock, now_ns - HOUR_NS, now_ns, -HOUR_NS), now_ns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_backlog_keeps_its_true_times_across_a_jump),
        cmocka_unit_test(a_jump_that_was_undone_is_still_taken_out),
        cmocka_unit_test(being_held_up_is_no_jump),
        cmocka_unit_test(a_jump_back_is_seen_after_a_longer_silence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
