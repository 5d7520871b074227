#include "tests/core/store/scratch.h"

#include "core/base/clock.h"
#include "core/store/queue.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MANY = 500 };

static enum queue_result push(struct case_queue *q, int number)
{
    char id[16];
    snprintf(id, sizeof(id), "%d", number);
    AUTO_CASE struct agent_case *c = redacted_case(id);
    c->key_id = S("k1");
    struct error err;
    return queue_push(q, c, &err);
}

static void assert_pops(struct case_queue *q, int number)
{
    AUTO_CASE struct agent_case *c = NULL;
    struct error err;
    assert_int_equal(queue_pop(q, 30 * NS_PER_SECOND, &c, &err), QUEUE_DONE);
    assert_slice(c->id, arena_printf(&c->arena, "%d", number));
    assert_text(c->key_id, "k1");
    assert_true(c->redacted);
}

TEST(a_full_queue_refuses_until_cases_are_taken)
{
    struct error err;
    struct case_queue *q = queue_new(".", 20000, &err);
    int pushed = 0;
    while (pushed < MANY && push(q, pushed) == QUEUE_DONE)
        pushed++;
    assert_in_range(pushed, 40, 200);
    assert_int_equal(queue_length(q), pushed);
    assert_int_equal(push(q, pushed), QUEUE_FULL);
    for (int i = 0; i < pushed / 4; i++)
        assert_pops(q, i);
    assert_int_equal(push(q, pushed), QUEUE_DONE);
    queue_free(q);
}

TEST(memory_stands_in_for_a_disk_that_refuses_up_to_its_limit)
{
    struct error err;
    assert_int_equal(mkdir("gone", 0700), 0);
    struct case_queue *q = queue_new("gone", UINT64_MAX, &err);
    assert_int_equal(rmdir("gone"), 0);
    static char noise[256 * 1024];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof(noise); i++)
        noise[i] = (char)('A' + ((seed = seed * 6364136223846793005U + 1) >> 33) % 26);
    AUTO_CASE struct agent_case *c = redacted_case("noisy");
    struct agent_case *taken;
    c->key_id = slice_at(noise, sizeof(noise));
    while (queue_length(q) < MANY && queue_push(q, c, &err) == QUEUE_DONE)
        continue;
    assert_mentions(err.cause, "No such file");
    assert_in_range(queue_bytes(q), 15 << 20, 16 << 20);
    for (uint64_t left = queue_length(q) / 2; queue_length(q) > left; case_free(TAKE(taken)))
        assert_int_equal(queue_pop(q, 0, &taken, &err), QUEUE_DONE);
    assert_int_equal(queue_push(q, c, &err), QUEUE_DONE);
    queue_free(q);
}

static void *produce(void *q)
{
    for (int i = 0; i < MANY; i++)
        while (push(q, i) == QUEUE_FULL)
            sched_yield();
    queue_close(q);
    return NULL;
}

TEST(cases_cross_threads_in_order_until_it_is_closed)
{
    struct error err;
    struct agent_case *none;
    struct case_queue *q = queue_new(".", 10000, &err);
    assert_int_equal(queue_pop(q, NS_PER_MS, &none, &err), QUEUE_EMPTY);
    pthread_t producer;
    assert_int_equal(pthread_create(&producer, NULL, produce, q), 0);
    for (int i = 0; i < MANY; i++)
        assert_pops(q, i);
    assert_int_equal(queue_pop(q, INT64_MAX, &none, &err), QUEUE_CLOSED);
    pthread_join(producer, NULL);
    assert_int_equal(push(q, 0), QUEUE_CLOSED);
    queue_free(q);
}

TEST(it_takes_no_raw_case_and_leaves_no_name)
{
    struct error err;
    assert_null(queue_new("missing", 1000, &err));
    struct case_queue *q = queue_new(".", 1000, &err);
    AUTO_CASE struct agent_case *raw = case_new();
    assert_int_equal(queue_push(q, raw, &err), QUEUE_FAILED);
    assert_int_equal(push(q, 0), QUEUE_DONE);
    assert_null(store_open(".", &err));
    queue_free(q);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_full_queue_refuses_until_cases_are_taken),
        SCRATCH_TEST(memory_stands_in_for_a_disk_that_refuses_up_to_its_limit),
        SCRATCH_TEST(cases_cross_threads_in_order_until_it_is_closed),
        SCRATCH_TEST(it_takes_no_raw_case_and_leaves_no_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
