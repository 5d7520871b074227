#include "tests/core/store/scratch.h"

#include "core/base/clock.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static struct store_writer *create(const char *path, bool force)
{
    struct error err;
    struct store_writer *w = store_create(&(struct store_target){path, force, .redacted = true}, &err);
    assert_non_null(w);
    return w;
}

TEST(a_fixture_is_private_and_gives_its_header_to_each_case)
{
    write_fixture("f", "a b | c");
    struct stat info;
    assert_int_equal(stat("f", &info), 0);
    assert_int_equal(info.st_mode & 0777, 0600);
    struct error err;
    AUTO_STORE_READER struct store_reader *r = store_open("f", &err);
    assert_int_equal(store_case_count(r), 3);
    AUTO_CASE struct agent_case *c = store_next(r);
    assert_true(c->redacted);
    assert_text(c->key_id, "k1");
    assert_text(read_ids(r), "b c ");
}

TEST(a_case_keeps_a_key_that_is_not_the_headers)
{
    struct error err;
    struct store_writer *w = store_create(&(struct store_target){"f", .key_id = S("k1")}, &err);
    AUTO_CASE struct agent_case *c = redacted_case("a");
    c->key_id = S("k2");
    assert_true(store_append(w, c, &err) && store_close(w, &err));
    AUTO_STORE_READER struct store_reader *r = store_open("f", &err);
    AUTO_CASE struct agent_case *back = store_next(r);
    assert_text(back->key_id, "k2");
}

TEST(a_raw_case_never_enters_a_redacted_fixture)
{
    struct store_writer *w = create("f", false);
    AUTO_CASE struct agent_case *c = redacted_case("a");
    c->redacted = false;
    struct error err;
    assert_false(store_append(w, c, &err));
    assert_true(store_close(w, &err));
    assert_reads("f", "", NULL);
}

TEST(nothing_is_overwritten_without_force_nor_an_input_with_it)
{
    struct slice before = write_fixture("f", "a");
    struct error err;
    assert_null(store_create(&(struct store_target){.path = "f"}, &err));
    assert_mentions(err.hint, "--force");
    assert_int_equal(symlink("f", "alias"), 0);
    assert_null(store_create(&(struct store_target){"alias", true, (const char *[]){NULL, "./f"}, 2}, &err));
    assert_mentions(err.cause, "is an input");
    assert_null(store_create(&(struct store_target){"f", true, (const char *[]){"."}, 1}, &err));
    assert_slice(file_content("f"), before);
}

TEST(force_keeps_the_old_file_until_there_is_a_case)
{
    write_fixture("f", "old");
    struct store_writer *w = create("f", true);
    append_cases(w, "|");
    store_discard(w);
    assert_reads(".", "old ", NULL);
    w = create("f", true);
    append_cases(w, "new |");
    assert_reads("f", "new ", NULL);
    store_discard(w);
    assert_reads(".", "new ", NULL);
}

TEST(discarding_removes_an_output_with_no_case)
{
    store_discard(create("f", false));
    assert_int_not_equal(access("f", F_OK), 0);
}

TEST(a_folder_is_added_to_and_read_in_order)
{
    write_fixture("out/", "a");
    write_fixture("out", "b");
    write_fixture("out/z-without-suffix", "c");
    put_file("out/README.md", S("notes"));
    assert_reads("out", "a b c ", NULL);
    put_file("out/0.jsonl", S("notes"));
    assert_reads("out", "a b c ", "out/0.jsonl is not a fixture");
}

TEST(ticks_put_a_case_on_disk_within_a_second)
{
    struct store_writer *w = create("f", false);
    append_cases(w, "a");
    struct error err;
    assert_true(store_tick(w, 250 * NS_PER_MS, &err) && store_tick(w, 500 * NS_PER_MS, &err));
    assert_reads("f", "", NULL);
    assert_true(store_tick(w, 750 * NS_PER_MS, &err));
    assert_reads("f", "a ", NULL);
    assert_true(store_close(w, &err));
}

TEST(a_failed_write_leaves_whole_frames_and_can_be_retried)
{
    struct store_writer *w = create("f", false);
    append_cases(w, "a | b");
    struct slice before = file_content("f");
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){before.len + 20, usual.rlim_max});
    struct error err;
    bool flushed = store_flush(w, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_true(!flushed && err.machine);
    assert_slice(file_content("f"), before);
    assert_true(store_close(w, &err));
    assert_reads("f", "a b ", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_fixture_is_private_and_gives_its_header_to_each_case),
        SCRATCH_TEST(a_case_keeps_a_key_that_is_not_the_headers),
        SCRATCH_TEST(a_raw_case_never_enters_a_redacted_fixture),
        SCRATCH_TEST(nothing_is_overwritten_without_force_nor_an_input_with_it),
        SCRATCH_TEST(force_keeps_the_old_file_until_there_is_a_case),
        SCRATCH_TEST(discarding_removes_an_output_with_no_case),
        SCRATCH_TEST(a_folder_is_added_to_and_read_in_order),
        SCRATCH_TEST(ticks_put_a_case_on_disk_within_a_second),
        SCRATCH_TEST(a_failed_write_leaves_whole_frames_and_can_be_retried),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
