#include "tests/core/store/scratch.h"

#include "core/base/clock.h"
#include "core/base/json.h"
#include "core/base/map.h"
#include "tests/core/store/pieces.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define HOUR_NS (3600 * NS_PER_SECOND)

static int64_t now_ns;
static int troubles, recoveries, write_failure, sync_failure;

/* The disk, as far as the writer can tell. A failed write leaves a part behind. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the header's are reserved */
ssize_t write(int fd, const void *bytes, size_t len)
{
    if (!write_failure || fd <= STDERR_FILENO)
        return syscall(SYS_write, fd, bytes, len);
    syscall(SYS_write, fd, bytes, len / 2);
    errno = write_failure;
    return -1;
}

int fdatasync(int fd UNUSED)
{
    errno = sync_failure;
    return sync_failure ? -1 : 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void on_trouble(const char *path UNUSED, const struct error *trouble)
{
    ++*(trouble ? &troubles : &recoveries);
}

static struct store_writer *start(const char *path, struct store_rotation rotation)
{
    struct error err;
    troubles = recoveries = write_failure = sync_failure = 0;
    struct store_writer *w = store_create(
        &(struct store_target){path, .redacted = true, .on_trouble = on_trouble, .rotation = rotation}, &err);
    assert_non_null(w);
    now_ns = clock_monotonic_ns();
    assert_true(store_tick(w, now_ns, &err));
    return w;
}

static void pass(struct store_writer *w, int64_t time_ns)
{
    struct error err;
    assert_true(store_tick(w, now_ns += time_ns, &err));
}

static void finish(struct store_writer *w)
{
    struct error err;
    assert_true(store_conclude(w, &err));
    assert_true(store_close(w, &err));
}

static size_t count_files(void)
{
    glob_t found = {0};
    size_t count = glob("out/*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static int64_t stored_total(const char *path, const char *counter)
{
    struct error err;
    AUTO_STORE_READER struct store_reader *r = store_open(path, &err);
    read_ids(r);
    slice_list accounts = store_accounts(r);
    int64_t total = 0, count;
    EACH (account, accounts)
        if (json_to_int(json_get(json_get(json_parse(test_arena(), *account, NULL), "counters"), counter),
                        &count))
            total += count;
    return total;
}

static void put_old_fixture(const char *path, const char *ids, int64_t hours_old)
{
    mkdir("out", 0700);
    write_fixture(path, ids);
    struct timespec then = {.tv_sec = (clock_wall_ns() - hours_old * HOUR_NS) / NS_PER_SECOND};
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

TEST(idle_time_makes_no_file_and_names_follow_the_last_whatever_the_clock)
{
    put_old_fixture("out/29991231T235959.999999Z.jsonl.zst", "a", 0);
    struct store_writer *w = start("out/", (struct store_rotation){.file_age_ns = HOUR_NS});
    pass(w, 5 * HOUR_NS);
    assert_int_equal(count_files(), 1);
    append_cases(w, "b |");
    pass(w, HOUR_NS - 1);
    append_cases(w, "c |");
    for (int i = 0; i < 5; i++)
        pass(w, HOUR_NS);
    assert_int_equal(count_files(), 2);
    assert_reads("out/30000101T000000.000000Z.jsonl.zst", "b c ", NULL);
    append_cases(w, "d");
    finish(w);
    assert_reads("out", "a b c d ", NULL);
}

TEST(accounts_of_periods_add_up_to_the_last_totals)
{
    struct error err;
    struct store_writer *w = start("out/", (struct store_rotation){.file_bytes = 1});
    struct counter gaps = {"gaps", "gaps", "mind them"};
    for (gaps.value = 2; gaps.value <= 6; gaps.value += 2) {
        AUTO_BUFFER struct buffer account = {0};
        store_write_account(&account, "capture", (struct counters){&gaps, 1});
        store_update_account(w, buffer_slice(&account));
        append_cases(w, "a");
        assert_int_equal(stored_total("out", "gaps"), gaps.value);
    }
    assert_true(store_append_counters(w, "capture", (struct counters){&gaps, 1}, &err));
    finish(w);
    assert_int_equal(stored_total("out", "gaps"), 8);
}

TEST(a_loss_is_stored_long_before_its_file_ends)
{
    struct store_writer *w = start("out/", (struct store_rotation){.file_age_ns = HOUR_NS});
    AUTO_BUFFER struct buffer account = {0};
    store_write_account(&account, "capture",
                        (struct counters){&(struct counter){"gaps", "gaps", "mind them", 3}, 1});
    store_update_account(w, buffer_slice(&account));
    pass(w, 10 * NS_PER_SECOND);
    assert_int_equal(stored_total("out", "gaps"), 3);
    finish(w);
    assert_int_equal(stored_total("out", "gaps"), 3);
}

TEST(a_gap_in_the_files_times_never_empties_the_folder)
{
    put_old_fixture("out/20200101T000000.000000Z.jsonl.zst", "a", 90020);
    put_old_fixture("out/20200101T000001.000000Z.jsonl.zst", "b", 90010);
    put_old_fixture("out/20200101T000002.000000Z.jsonl.zst", "c", 90000);
    struct store_writer *w = start("out/", (struct store_rotation){.retain_age_ns = 100 * HOUR_NS});
    assert_reads("out", "a b c ", NULL);
    pass(w, 60 * HOUR_NS);
    assert_reads("out", "b c ", NULL);
    pass(w, 10 * HOUR_NS);
    assert_reads("out", "c ", NULL);
    finish(w);
    assert_int_equal(stored_total("out", "cases_removed"), 2);
}

TEST(retention_leaves_what_is_open_or_not_ours)
{
    static const char *const others[] = {"out/mine.jsonl.zst", "out/20100101T000000.000000Z.jsonl.zst",
                                         "out/20100101T000001.000000Z.jsonl.zst"};
    put_old_fixture(others[0], "x", 0);
    put_file(others[1], arena_printf(test_arena(), "%1000s", "notes"));
    assert_int_equal(symlink("mine.jsonl.zst", others[2]), 0);
    struct store_writer *other = start("out/", (struct store_rotation){0});
    append_cases(other, "open |");
    struct store_writer *w = start("out/", (struct store_rotation){.retain_bytes = 1});
    append_cases(w, "a b c");
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_int_equal(unlink(others[i]), 0);
    assert_reads("out", "open c ", NULL);
    store_discard(w);
    store_discard(other);
}

TEST(a_refused_write_is_told_once_and_costs_nothing_if_it_passes)
{
    static const int failures[] = {ENOSPC, EDQUOT, EIO};
    for (size_t i = 0; i < 2 * COUNT_OF(failures); i++) {
        struct error err;
        const char *path = arena_printf(test_arena(), "%zu%s", i, i % 2 ? "/" : "").ptr;
        struct store_writer *w = start(path, (struct store_rotation){.file_age_ns = HOUR_NS});
        append_cases(w, "a |");
        write_failure = failures[i / 2];
        append_cases(w, "b | c |");
        pass(w, 2 * HOUR_NS);
        assert_false(store_sync(w, &err));
        assert_mentions(err.cause, strerror(write_failure));
        assert_reads(path, "a ", NULL);
        write_failure = 0;
        pass(w, NS_PER_SECOND);
        assert_true(store_sync(w, &err));
        assert_true(troubles == 1 && recoveries == 1);
        finish(w);
        assert_reads(path, "a b c ", NULL);
    }
}

TEST(a_failed_sync_puts_its_cases_in_doubt_and_is_never_acknowledged)
{
    struct error err;
    struct store_writer *w = start("out/", (struct store_rotation){0});
    append_cases(w, "a");
    assert_true(store_sync(w, &err));
    append_cases(w, "b c");
    sync_failure = EIO;
    assert_false(store_sync(w, &err));
    sync_failure = 0;
    append_cases(w, "d");
    finish(w);
    assert_int_equal(stored_total("out", "cases_not_synced"), 2);
    assert_int_equal(count_files(), 2);
}

TEST(a_file_that_is_removed_under_a_writer_or_a_reader_is_missed_aloud)
{
    struct error err;
    struct store_writer *w = start("out/", (struct store_rotation){0});
    append_cases(w, "a |");
    AUTO_STORE_READER struct store_reader *r = store_open("out", &err);
    assert_int_equal(unlink(store_file(r, 0)), 0);
    assert_text(read_ids(r), "");
    assert_false(store_intact(r, &err));
    assert_mentions(err.cause, "is gone");
    append_cases(w, "b");
    finish(w);
    assert_reads("out", "b ", NULL);
    assert_int_equal(stored_total("out", "files_not_sealed"), 1);
}

/* A bad sector is not a flipped bit: it takes magic numbers and lengths with it. */
TEST(any_part_that_is_overwritten_costs_its_own_frame_and_leaves_the_others_redacted)
{
    static const char *const survivors[] = {"a b c ", "b c ", "a c ", "a b ", "a b c "};
    AUTO_BUFFER struct buffer provenance = {0};
    buffer_add(&provenance, S("{\"type\":\"provenance\",\"noise\":\""));
    for (uint64_t i = 1; i < 2000; i++)
        buffer_printf(&provenance, "%jx", (uintmax_t)hash_bytes(slice_at(&i, sizeof(i))));
    buffer_add(&provenance, S("\"}"));
    struct error err;
    struct store_writer *w = store_create(
        &(struct store_target){"f", .redacted = true, .provenance = buffer_slice(&provenance)}, &err);
    append_cases(w, "a | b | c");
    finish(w);
    struct slice file = file_content("f");
    slice_list pieces = pieces_of(test_arena(), file);
    assert_int_equal(pieces.count, COUNT_OF(survivors));
    for (size_t i = 0; i < pieces.count; i++) {
        size_t at = (size_t)(pieces.items[i].ptr - file.ptr), len = pieces.items[i].len;
        const size_t spans[][2] = {{0, len}, {0, len - LINK_BYTES}, {len - LINK_BYTES, LINK_BYTES}, {4, 12}};
        for (size_t way = 0; way < 2 * COUNT_OF(spans); way++) {
            struct slice copy = arena_copy(test_arena(), file);
            memset((char *)copy.ptr + at + spans[way / 2][0], way % 2 ? 0xFF : 0, spans[way / 2][1]);
            put_file("f", copy);
            assert_reads("f", survivors[i], "f is ");
            AUTO_STORE_READER struct store_reader *r = store_open("f", &err);
            read_ids(r);
            assert_int_equal(store_tally(r)->raw_cases, 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(idle_time_makes_no_file_and_names_follow_the_last_whatever_the_clock),
        SCRATCH_TEST(accounts_of_periods_add_up_to_the_last_totals),
        SCRATCH_TEST(a_loss_is_stored_long_before_its_file_ends),
        SCRATCH_TEST(a_gap_in_the_files_times_never_empties_the_folder),
        SCRATCH_TEST(retention_leaves_what_is_open_or_not_ours),
        SCRATCH_TEST(a_refused_write_is_told_once_and_costs_nothing_if_it_passes),
        SCRATCH_TEST(a_failed_sync_puts_its_cases_in_doubt_and_is_never_acknowledged),
        SCRATCH_TEST(a_file_that_is_removed_under_a_writer_or_a_reader_is_missed_aloud),
        SCRATCH_TEST(any_part_that_is_overwritten_costs_its_own_frame_and_leaves_the_others_redacted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
