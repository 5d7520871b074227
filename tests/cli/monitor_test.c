#include "tests/support/support.h"

#include "cli/health.h"
#include "cli/losses.h"
#include "cli/metrics.h"
#include "cli/notice.h"
#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/net/post.h"

#include <stdio.h>

static struct slice reasons_at(int64_t seconds)
{
    AUTO_BUFFER struct buffer reasons = {0};
    bool healthy = health_check(&reasons, seconds * NS_PER_SECOND);
    assert_int_equal(healthy, reasons.len == 0);
    return buffer_move(&reasons, test_arena());
}

TEST(a_loop_is_stuck_from_its_silence_until_it_beats_or_ends)
{
    health_set_beat("capture", NS_PER_SECOND);
    assert_text(reasons_at(1 + STUCK_SECONDS), "");
    assert_text(reasons_at(201), "capture: stuck for 3 min 20 s\n");
    health_set_beat("capture", 200 * NS_PER_SECOND);
    assert_text(reasons_at(201), "");
    health_set_beat("capture", 0);
    assert_text(reasons_at(9999), "");
    health_clear();
}

TEST(each_trouble_lasts_until_it_is_cleared_and_shows_one_line)
{
    health_set_trouble("output", &(struct error){.cause = "no room"});
    health_set_trouble("candidate", &(struct error){.cause = "it\033 died\nand printed this"});
    assert_text(reasons_at(1), "output: no room\ncandidate: it\\x1b died\n");
    health_set_trouble("candidate", NULL);
    assert_text(reasons_at(1), "output: no room\n");
    health_clear();
}

TEST(a_family_stands_together_and_its_text_is_escaped)
{
    metrics_set((struct metric){METRIC_COUNTER, "a-b", "one\\\n\"two\"", {{"k", "z"}}}, 9007199254740991);
    metrics_set((struct metric){METRIC_GAUGE, "a_b_c", "other"}, 0.5);
    for (int i = 0; i < 2; i++)
        metrics_add((struct metric){METRIC_COUNTER, "a-b", "one\\\n\"two\"", {{"k", "\"\n"}, {"l", ""}}}, 2);
    AUTO_BUFFER struct buffer page = {0};
    metrics_write(&page);
    assert_text(buffer_slice(&page), "# HELP a_b one\\\\\\n\"two\"\n# TYPE a_b counter\n"
                                     "a_b{k=\"\\\"\\n\",l=\"\"} 4\na_b{k=\"z\"} 9007199254740991\n"
                                     "# HELP a_b_c other\n# TYPE a_b_c gauge\na_b_c 0.5\n");
    metrics_clear();
}

TEST(a_loss_is_logged_at_once_and_then_once_a_minute_if_it_has_grown)
{
    static const struct {
        int64_t second;
        uint64_t value;
    } moments[] = {{1, 0}, {2, 1}, {3, 2}, {61, 3}, {62, 3}, {500, 3}, {501, 4}};
    char text[256] = "";
    FILE *real = stderr;
    stderr = fmemopen(text, sizeof(text), "w");
    for (size_t i = 0; i < COUNT_OF(moments); i++) {
        const struct counter rows[] = {{"seen", "seen", NULL, i}, {"gap", "lost", "fix", moments[i].value}};
        losses_log("capture", (struct counters){rows, 2}, moments[i].second * NS_PER_SECOND);
    }
    fclose(stderr);
    stderr = real;
    assert_string_equal(text, "so far, 1 lost (gap); hint: fix\nso far, 3 lost (gap); hint: fix\n"
                              "so far, 4 lost (gap); hint: fix\n");
    losses_clear();
}

TEST(no_text_of_a_case_can_leave_its_span_of_code)
{
    uint64_t seed = 10;
    for (int round = 0; round < 300; round++) {
        struct verdict verdict = {OUTCOME_CHANGED,
                                  .reason = test_random_text(&seed, S("`<>@&:/.a\n\"\\\xff"), 900)};
        struct agent_case c = {
            .id = test_random_text(&seed, TEST_ANY_BYTE, 40), .redacted = true, .verdict = &verdict};
        AUTO_BUFFER struct buffer notice = {0};
        notice_write(&notice, &c, 0);
        struct slice text =
            json_text(test_arena(), json_get(json_parse(test_arena(), buffer_slice(&notice), NULL), "text"));
        size_t ticks = 0, line_ends = 0;
        for (size_t i = 0; i < text.len; i++) {
            ticks += text.ptr[i] == '`';
            line_ends += text.ptr[i] == '\n';
        }
        assert_int_equal(ticks, verdict.reason.len ? 4 : 2);
        assert_int_equal(line_ends, verdict.reason.len > 0);
        for (struct slice live = S("< > @a :/ .a"); live.len;)
            assert_false(slice_contains(text, slice_cut(&live, ' ')));
    }
}

static struct slice target_of(const char *url)
{
    struct post_target to;
    struct error err;
    if (!post_target_read(test_arena(), slice_of(url), &to, &err))
        return S("refused");
    return arena_printf(test_arena(), "%s %s %s %.*s %.*s", to.tls ? "tls" : "plain", to.host, to.port,
                        FMT(to.authority), FMT(to.target));
}

TEST(a_webhooks_url_is_read_as_people_paste_it)
{
    assert_text(target_of(" HTTPS://hooks.test/a/b?c=d@e#part\r\n"),
                "tls hooks.test 443 hooks.test /a/b?c=d@e");
    assert_text(target_of("http://u:p@[::1]:81?x"), "plain ::1 81 [::1]:81 /?x");
    assert_text(target_of("http://hooks.test"), "plain hooks.test 80 hooks.test /");
    assert_text(target_of("http://hooks.test:65536/"), "refused");
    assert_text(target_of("ftp://hooks.test/"), "refused");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_is_stuck_from_its_silence_until_it_beats_or_ends),
        cmocka_unit_test(each_trouble_lasts_until_it_is_cleared_and_shows_one_line),
        cmocka_unit_test(a_family_stands_together_and_its_text_is_escaped),
        cmocka_unit_test(a_loss_is_logged_at_once_and_then_once_a_minute_if_it_has_grown),
        cmocka_unit_test(no_text_of_a_case_can_leave_its_span_of_code),
        cmocka_unit_test(a_webhooks_url_is_read_as_people_paste_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
