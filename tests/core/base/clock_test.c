#include "core/base/clock.h"
#include "tests/support/support.h"

#include <time.h>

/* 2024-02-29T00:00:00Z */
#define LEAP_DAY INT64_C(1709164800)

static struct slice formatted(int64_t time_ns)
{
    AUTO_BUFFER struct buffer out = {0};
    time_format(&out, time_ns);
    return buffer_move(&out, test_arena());
}

TEST(times_are_written_in_utc_whatever_the_zone)
{
    setenv("TZ", "JST-9", 1);
    tzset();
    assert_text(formatted(LEAP_DAY * NS_PER_SECOND + 1999), "2024-02-29T00:00:00.000001Z");
    assert_text(formatted(-1), "1970-01-01T00:00:00.000000Z");
}

TEST(times_are_read_in_their_common_spellings)
{
    static const struct {
        const char *time, *unread;
        int64_t seconds, ns;
    } rows[] = {
        {"2024-02-29", "", 0, 0},
        {"2024-02-29", " at noon", 0, 0},
        {"2024-02-29", "T24:00", 0, 0},
        {"2024-02-29 01:02", "", 3720, 0},
        {"2024-02-29t01:02:03z", "\"", 3723, 0},
        {"2024-02-29T01:02:03", ". Then", 3723, 0},
        {"2024-02-29T00:00:00.25Z", "", 0, 250000000},
        {"2024-02-29T00:00:00.123456789999Z", "", 0, 123456789},
        {"2024-02-29T00:00:00+05:30", "", -19800, 0},
        {"2024-02-29T00:00:00-0330", "", 12600, 0},
        {"2024-02-29T00:00:00+01", "", -3600, 0},
        {"2024-02-29T23:59:60Z", "", 86400, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        int64_t time_ns = 0;
        struct slice text = arena_printf(test_arena(), "%s%s", rows[i].time, rows[i].unread);
        assert_text(slice_head(text, time_scan(text, &time_ns)), rows[i].time);
        assert_int_equal(time_ns, (LEAP_DAY + rows[i].seconds) * NS_PER_SECOND + rows[i].ns);
    }
}

TEST(impossible_dates_are_refused)
{
    const char *refused[] = {"",           "2024-02",    "2024-2-9",   "2023-02-29",
                             "2024-04-31", "2024-00-10", "2024-13-01", "2024-01-00",
                             "2024/01/01", "1677-01-01", "2262-12-31"};
    int64_t time_ns;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (time_scan(slice_of(refused[i]), &time_ns))
            fail_msg("accepted %s", refused[i]);
}

TEST(a_time_survives_a_round_trip_to_the_microsecond)
{
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        int64_t seconds = (int64_t)(test_random(&seed, 100000) * 86400 + test_random(&seed, 86400));
        int64_t time_ns = seconds * NS_PER_SECOND + (int64_t)test_random(&seed, 1000000) * 1000, read_ns = 0;
        struct slice text = formatted(time_ns);
        assert_int_equal(time_scan(text, &read_ns), text.len);
        assert_int_equal(read_ns, time_ns);
    }
}

TEST(durations_take_a_unit_and_a_fraction)
{
    static const struct {
        const char *text;
        int64_t ms;
    } rows[] = {{"0", 0},        {"3", 3000},     {"0.25", 250},
                {"250ms", 250},  {"1.5s", 1500},  {" 5 MIN ", 300000},
                {"0.5m", 30000}, {"2h", 7200000}, {"7d", 604800000}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        int64_t duration_ns;
        assert_true(duration_parse(slice_of(rows[i].text), &duration_ns));
        assert_int_equal(duration_ns, rows[i].ms * NS_PER_MS);
    }
}

TEST(doubtful_durations_are_refused)
{
    const char *refused[] = {"", "s", "-1s", "1.s", "1.2.3s", "1,5s", "5m30s", "1e3", "5w", "999999999d"};
    int64_t duration_ns;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (duration_parse(slice_of(refused[i]), &duration_ns))
            fail_msg("accepted %s", refused[i]);
}

TEST(every_day_is_the_one_in_libcs_calendar)
{
    AUTO_BUFFER struct buffer written = {0};
    for (time_t seconds = -9214560000; seconds < 9214560000; seconds += 86399) {
        char text[32];
        strftime(text, sizeof(text), "%FT%T.000000Z", gmtime_r(&seconds, &(struct tm){0}));
        int64_t time_ns = 0;
        assert_int_equal(time_scan(slice_of(text), &time_ns), strlen(text));
        assert_int_equal(time_ns, seconds * NS_PER_SECOND);
        written.len = 0;
        time_format(&written, time_ns);
        if (seconds >= 0)
            assert_text(buffer_slice(&written), text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_written_in_utc_whatever_the_zone),
        cmocka_unit_test(times_are_read_in_their_common_spellings),
        cmocka_unit_test(impossible_dates_are_refused),
        cmocka_unit_test(a_time_survives_a_round_trip_to_the_microsecond),
        cmocka_unit_test(durations_take_a_unit_and_a_fraction),
        cmocka_unit_test(doubtful_durations_are_refused),
        cmocka_unit_test(every_day_is_the_one_in_libcs_calendar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
