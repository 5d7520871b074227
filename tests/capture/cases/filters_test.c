#include "tests/capture/cases/scene.h"

#define GLOB(pattern) ((struct globs){(const char *const[]){pattern}, 1})

static struct exchange *get(const char *path, const char *header)
{
    return begin_turn_with(json("GET http://agent.test/%s", path), header, "");
}

TEST(health_checks_and_their_calls_are_left_out_and_rival_no_turn)
{
    struct exchange *probe = get("healthz", NULL);
    make_read("database", 0);
    struct exchange *a = begin_turn("a", 0, "");
    make_read("database", 0);
    make_write("refund", 0);
    answer(probe, 200, "");
    answer(a, 200, "");
    answer(get("", "User-Agent: kube-probe/1.30"), 200, "");
    answer(get("patients/7/health", NULL), 200, "");
    make_turn("ping", NULL, NULL);
    assert_text(cases_at_finish(), "a(refund:only-turn) | health() | ping()");
    assert_int_equal(counted(CASES_turn_health_check), 2);
    assert_int_equal(counted(CASES_call_of_filtered_turn), 2);

    scene_set_rules((struct capture_rules){.keep_health_checks = true});
    answer(get("healthz", NULL), 200, "");
    assert_text(cases_at_finish(), "healthz()");
}

TEST(a_turn_that_is_left_out_takes_its_calls_along)
{
    scene_set_rules((struct capture_rules){.paths = GLOB("/chat*")});
    struct exchange *chat = begin_turn("chat", 0, "order 7"), *admin = begin_turn("admin", 0, "order 8");
    make_write("8", 0);
    make_write("7", 0);
    answer(admin, 200, "");
    answer(chat, 200, "");
    assert_text(cases_at_finish(), "chat(7:content)");
    assert_int_equal(counted(CASES_turn_filtered_by_path), 1);
}

TEST(leaving_out_a_write_or_an_earlier_turn_casts_doubt_and_a_read_does_not)
{
    scene_set_rules((struct capture_rules){.skipped_paths = GLOB("/skip*")});
    struct exchange *a = begin_turn("a", 0, "");
    make_read("skip", 0);
    answer(a, 200, "");
    struct exchange *b = begin_turn("b", 0, "");
    make_write("skip", 0);
    answer(b, 200, "");
    make_turn("skip", NULL, "c1");
    make_turn("c", "c1", "c1");
    assert_text(cases_at_finish(), "a() | b() !filtered | c() !filtered");
    assert_int_equal(counted(CASES_call_filtered_by_path), 2);
    assert_int_equal(counted(CASES_case_cut_by_filter), 2);
}

TEST(hosts_match_in_any_letter_case_and_with_any_port)
{
    scene_set_rules((struct capture_rules){.hosts = GLOB("SHOP.*"), .skipped_hosts = GLOB("admin.test")});
    answer(begin_turn_with("POST http://admin.test:8080/b", NULL, ""), 200, "");
    struct exchange *a = begin_turn("a", 0, "");
    make_read("order", 0);
    answer(begin_call("GET http://flags.test/all", 0, ""), 200, "");
    answer(a, 200, "");
    assert_text(cases_at_finish(), "a(order:only-turn)");
    assert_int_equal(counted(CASES_call_filtered_by_host), 1);
    assert_int_equal(counted(CASES_turn_filtered_by_host), 1);
}

TEST(every_host_samples_the_same_whole_conversations)
{
    enum { CONVERSATIONS = 200 };
    struct slice kept[2];
    for (size_t host = 0; host < 2; host++) {
        scene_set_rules((struct capture_rules){.sample = 0.25});
        wait_ms((int64_t)host * 777);
        for (int i = 0; i < 2 * CONVERSATIONS; i++)
            make_turn(json("t%d", i / 2), json("c%d", i / 2), NULL);
        kept[host] = arena_copy(test_arena(), cases_at_finish());
        assert_in_range(counted(CASES_cases), 30, 70);
        assert_int_equal(counted(CASES_cases) + counted(CASES_case_not_sampled), CONVERSATIONS);
    }
    assert_true(slice_equal(kept[0], kept[1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(health_checks_and_their_calls_are_left_out_and_rival_no_turn),
        SCENE_TEST(a_turn_that_is_left_out_takes_its_calls_along),
        SCENE_TEST(leaving_out_a_write_or_an_earlier_turn_casts_doubt_and_a_read_does_not),
        SCENE_TEST(hosts_match_in_any_letter_case_and_with_any_port),
        SCENE_TEST(every_host_samples_the_same_whole_conversations),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
