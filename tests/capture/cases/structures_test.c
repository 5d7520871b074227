#include "capture/cases/agenda.h"
#include "capture/cases/spans.h"
#include "tests/support/support.h"

TEST(the_agenda_always_gives_the_earliest)
{
    struct appointment items[100] = {0};
    struct agenda agenda = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 5000; step++) {
        size_t index = test_random(&seed, COUNT_OF(items));
        items[index].serial = index;
        if (items[index].position && test_random(&seed, 3) == 0)
            agenda_remove(&agenda, &items[index]);
        else
            agenda_set(&agenda, &items[index], (int64_t)test_random(&seed, 50));
        const struct appointment *earliest = NULL;
        for (const struct appointment *item = items; item < items + COUNT_OF(items); item++)
            if (item->position && (!earliest || item->due_ns < earliest->due_ns))
                earliest = item;
        assert_ptr_equal(agenda_first(&agenda), earliest);
    }
    agenda_free(&agenda);
}

TEST(spans_cover_exactly_what_was_added)
{
    struct spans spans = {0};
    bool covered[1024] = {0};
    uint64_t seed = 1;
    for (int step = 0; step < 150; step++) {
        size_t from = test_random(&seed, 1000), until = from + test_random(&seed, 12);
        spans_add(&spans, (struct span){(int64_t)from, (int64_t)until});
        memset(covered + from, true, until - from + 1);
        for (int64_t at = 0; at < 1020; at++)
            assert_int_equal(spans_overlap(&spans, (struct span){at, at + 1}),
                             covered[at] || covered[at + 1]);
    }
    spans_free(&spans);
}

TEST(too_many_spans_blur_the_oldest_and_lose_none)
{
    enum { COUNT = 200 * 1000 };
    struct spans spans = {0};
    for (int64_t i = 0; i < COUNT; i++)
        spans_add(&spans, (struct span){2 * i, 2 * i});
    for (int64_t i = 0; i < COUNT; i++)
        assert_true(spans_overlap(&spans, (struct span){2 * i, 2 * i}));
    assert_true(spans.count < COUNT / 2);
    assert_false(spans_overlap(&spans, (struct span){2 * COUNT - 1001, 2 * COUNT - 1001}));
    spans_free(&spans);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_agenda_always_gives_the_earliest),
        cmocka_unit_test(spans_cover_exactly_what_was_added),
        cmocka_unit_test(too_many_spans_blur_the_oldest_and_lose_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
