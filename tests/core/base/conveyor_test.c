#include "core/base/conveyor.h"
#include "tests/support/support.h"

#include <sched.h>

enum { ITEMS = 3000, MAX_TEST_THREADS = 5 };

struct item {
    size_t number, pauses, times_worked;
};

/* cmocka's assertions belong to the main thread, so the others only take notes. */
struct notes {
    struct item items[ITEMS];
    _Atomic size_t delivered, inside_delivery, inside_worker[MAX_TEST_THREADS];
    _Atomic bool overlapped, disordered;
};

static void work(void *user, size_t worker, void *item_pointer)
{
    struct notes *notes = user;
    struct item *item = item_pointer;
    if (notes->inside_worker[worker]++)
        notes->overlapped = true;
    for (size_t i = 0; i < item->pauses; i++)
        sched_yield();
    item->times_worked++;
    notes->inside_worker[worker]--;
}

static void deliver(void *user, void *item_pointer)
{
    struct notes *notes = user;
    const struct item *item = item_pointer;
    if (notes->inside_delivery++)
        notes->overlapped = true;
    if (item->number != notes->delivered || item->times_worked != 1)
        notes->disordered = true;
    notes->delivered++;
    notes->inside_delivery--;
}

/* Returns the most items that were in flight. */
static size_t convey(size_t threads, size_t item_bytes)
{
    struct notes *notes = arena_alloc(test_arena(), sizeof(*notes));
    struct error err;
    struct conveyor *conveyor =
        conveyor_new(&(struct conveyor_options){threads, 1000, work, deliver, notes}, &err);
    assert_non_null(conveyor);
    uint64_t seed = threads;
    size_t most_in_flight = 0;
    for (size_t i = 0; i < ITEMS; i++) {
        notes->items[i] = (struct item){.number = i, .pauses = test_random(&seed, 50) == 0};
        conveyor_put(conveyor, &notes->items[i], item_bytes);
        most_in_flight = max_size(most_in_flight, i + 1 - notes->delivered);
    }
    conveyor_finish(conveyor);
    assert_int_equal(notes->delivered, ITEMS);
    assert_false(notes->disordered);
    assert_false(notes->overlapped);
    return most_in_flight;
}

TEST(one_thread_delivers_at_once)
{
    assert_int_equal(convey(1, 1), 0);
}

TEST(several_threads_keep_the_order_and_the_limit)
{
    for (size_t threads = 2; threads <= MAX_TEST_THREADS; threads++) {
        assert_in_range(convey(threads, 100), 0, 10);
        assert_in_range(convey(threads, 5000), 0, threads - 1);
        assert_in_range(convey(threads, 0), 0, 255);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_delivers_at_once),
        cmocka_unit_test(several_threads_keep_the_order_and_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
