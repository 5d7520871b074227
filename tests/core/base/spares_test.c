#include "tests/support/support.h"

#include "core/base/spares.h"

#include <pthread.h>

TEST(a_spare_block_serves_only_its_own_size)
{
    for (size_t size = MIN_SPARE_BYTES; size <= MAX_SPARE_BYTES; size *= 2) {
        void *block = spares_take(size);
        spares_keep_or_free(block, size);
        free(memset(spares_take(size + 1), 1, size + 1));
        free(memset(spares_take(size * 2), 1, size * 2));
        assert_ptr_equal(spares_take(size), block);
        free(block);
    }
}

enum { BLOCKS = 100 };

/* Returns NULL if it was left with every block. */
static void *give_back_all(void *argument)
{
    void **blocks = argument;
    for (size_t i = 0; i < BLOCKS; i++)
        spares_keep_or_free(blocks[i], MAX_SPARE_BYTES);
    void *again = spares_take(MAX_SPARE_BYTES);
    size_t kept = 0;
    while (kept < BLOCKS && blocks[kept] != again)
        kept++;
    free(again);
    return kept < BLOCKS / 2 ? blocks : NULL;
}

/* The leak checker sees what the thread leaves behind. */
TEST(another_thread_keeps_only_a_few_and_frees_them_as_it_ends)
{
    void *blocks[BLOCKS], *result;
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = spares_take(MAX_SPARE_BYTES);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, give_back_all, blocks), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_non_null(result);
    memset(blocks, 0, sizeof(blocks));
}

static void *take_and_mark_one(void *unused UNUSED)
{
    return memset(spares_take(MAX_SPARE_BYTES), 1, MAX_SPARE_BYTES);
}

TEST(what_one_thread_has_too_many_of_goes_to_another)
{
    spares_expect_threads(2);
    void *blocks[3], *taken;
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = spares_take(MAX_SPARE_BYTES);
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        spares_keep_or_free(blocks[i], MAX_SPARE_BYTES);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, take_and_mark_one, NULL), 0);
    assert_int_equal(pthread_join(thread, &taken), 0);
    assert_ptr_equal(taken, blocks[1]);
    assert_ptr_equal(spares_take(MAX_SPARE_BYTES), blocks[2]);
    free(blocks[1]);
    free(blocks[2]);
}

TEST(a_shelf_that_was_filled_before_there_were_threads_can_be_passed_on)
{
    void *blocks[8];
    spares_expect_threads(1);
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            blocks[i] = spares_take(MAX_SPARE_BYTES);
        for (size_t i = 0; i < COUNT_OF(blocks); i++) {
            if (round == 0 && i == COUNT_OF(blocks) - 1)
                spares_expect_threads(2);
            spares_keep_or_free(blocks[i], MAX_SPARE_BYTES);
        }
    }
    assert_ptr_equal(spares_take(MAX_SPARE_BYTES), blocks[COUNT_OF(blocks) - 1]);
    free(blocks[COUNT_OF(blocks) - 1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spare_block_serves_only_its_own_size),
        cmocka_unit_test(another_thread_keeps_only_a_few_and_frees_them_as_it_ends),
        cmocka_unit_test(what_one_thread_has_too_many_of_goes_to_another),
        cmocka_unit_test(a_shelf_that_was_filled_before_there_were_threads_can_be_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
