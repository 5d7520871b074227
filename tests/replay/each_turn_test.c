#include "replay/each_turn.h"
#include "tests/support/support.h"

/* A play whose last turn is reworded, and whose first crosses the boundary. */
static struct agent_case *play_of(size_t turns, size_t diverged_at)
{
    struct agent_case *play = case_new();
    for (size_t i = 0; i < turns; i++)
        test_add_turn(play, "{}", "{}");
    struct verdict *v = play->verdict = arena_new(&play->arena, struct verdict);
    v->diverged_at = diverged_at;
    *list_push(&play->arena, &v->rewordings) =
        (struct difference){.turn = turns, .is_consequence = turns > 1};
    *list_push(&play->arena, &v->violations) = (struct violation){S("boundary"), S("db.test")};
    return play;
}

TEST(joined_plays_keep_what_each_turn_showed)
{
    AUTO_CASE struct agent_case *joined = join_last_turn(play_of(1, 0), play_of(2, 2));
    const struct verdict *v = join_last_turn(joined, play_of(3, 3))->verdict;
    assert_int_equal(v->diverged_at, 2);
    assert_int_equal(v->rewordings.count, 3);
    assert_false(v->rewordings.items[2].is_consequence);
    assert_int_equal(v->violations.count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(joined_plays_keep_what_each_turn_showed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
