#include "core/wire/cues.h"
#include "core/wire/sse.h"
#include "tests/support/support.h"

static struct cue_track events_track(struct arena *arena, const char *coding)
{
    struct message *m = arena_new(arena, struct message);
    message_add_header(arena, m, S("content-type"), S("text/event-stream"));
    message_add_header(arena, m, S("content-encoding"), slice_of(coding));
    return cues_begin(arena, m);
}

TEST(events_are_counted_as_they_are_later_cut)
{
    uint64_t seed = 1;
    for (int round = 0; round < 3000; round++) {
        AUTO_ARENA struct arena arena = {0};
        struct cue_track track = events_track(&arena, "identity");
        struct slice text = test_random_text(&seed, S("a\r\n"), 20);
        for (size_t i = 0; i < text.len; i++)
            cues_add_bytes(&track, slice_between(text, i, i + 1), 0, (int64_t)(i + 1) * NS_PER_SECOND);
        cues_end(&track);

        struct slice rest = text;
        int64_t seconds = 0;
        EACH (cue, track.message->cues) {
            struct slice event = sse_next_event(&rest);
            int64_t end = (int64_t)(text.len - rest.len);
            seconds += cue->delay_ns / NS_PER_SECOND;
            assert_true(event.len > 0);
            assert_true(seconds == end || (seconds == end - 1 && slice_ends_with(event, S("\r\n"))));
        }
        assert_int_equal(rest.len, 0);
    }
}

TEST(short_delays_are_carried_over)
{
    AUTO_ARENA struct arena arena = {0};
    struct cue_track track = events_track(&arena, "");
    for (int64_t ms = 2; ms <= 14; ms += 2)
        cues_add_bytes(&track, S("data: x\n\n"), 0, ms * NS_PER_MS);
    assert_int_equal(track.message->cues.count, 6);
    for (size_t i = 0; i < 6; i++)
        assert_int_equal(track.message->cues.items[i].delay_ns, i % 3 == 2 ? 6 * NS_PER_MS : 0);
}

TEST(a_coded_body_has_no_cues)
{
    AUTO_ARENA struct arena arena = {0};
    struct cue_track track = events_track(&arena, "gzip");
    cues_add_bytes(&track, S("\n\n"), 0, NS_PER_SECOND);
    assert_int_equal(track.message->cues.count, 0);
}

TEST(cues_are_bounded)
{
    AUTO_ARENA struct arena arena = {0};
    struct cue_track track = events_track(&arena, "");
    for (int64_t i = 1; i <= MAX_CUES + 5; i++)
        cues_add_part(&track, 0, i * NS_PER_SECOND);
    assert_int_equal(track.message->cues.count, MAX_CUES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_are_counted_as_they_are_later_cut),
        cmocka_unit_test(short_delays_are_carried_over),
        cmocka_unit_test(a_coded_body_has_no_cues),
        cmocka_unit_test(cues_are_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
