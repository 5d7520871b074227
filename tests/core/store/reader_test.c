#include "tests/core/store/scratch.h"

#include "tests/core/store/pieces.h"

#define HEADER "{\"type\":\"header\",\"format\":1,\"redacted\":true}"
#define CASE(id) "{\"type\":\"case\",\"id\":\"" id "\",\"turns\":[]}"

/* `order` has a digit for each piece to write. */
static void put_pieces(const char *path, slice_list pieces, const char *order)
{
    AUTO_BUFFER struct buffer file = {0};
    for (; *order; order++)
        buffer_add(&file, pieces.items[*order - '0']);
    put_file(path, buffer_slice(&file));
}

static void put_flipped(const char *path, struct slice file, size_t at)
{
    AUTO_ARENA struct arena arena = {0};
    struct slice copy = arena_copy(&arena, file);
    ((uint8_t *)copy.ptr)[at] ^= (uint8_t)(1U << at % 7);
    put_file(path, copy);
}

static void assert_selects(const char *path, const char *id, const char *ids, const char *refusal)
{
    struct error err = {0};
    AUTO_STORE_READER struct store_reader *r = store_open(path, &err);
    assert_int_equal(store_select(r, slice_of(id), &err), !refusal);
    assert_mentions(err.cause, refusal ? refusal : "");
    assert_text(read_ids(r), ids);
}

TEST(a_file_of_format_1_stays_readable)
{
    put_file("f", test_file("core/store/format-1.jsonl.zst"));
    assert_reads("f", "3fa9c1 3fb702 c4 ", NULL);
    assert_selects("f", "3fb", "3fb702 ", NULL);
}

TEST(any_changed_byte_is_reported_and_costs_only_its_frame)
{
    static const char *const survivors[] = {"a b c ", "b c ", "a c ", "a b ", "a b c "};
    struct slice file = write_fixture("f", "a | b | c");
    slice_list pieces = pieces_of(test_arena(), file);
    assert_int_equal(pieces.count, COUNT_OF(survivors));
    for (size_t piece = 0, at = 0; piece < pieces.count; piece++) {
        for (size_t end = at + pieces.items[piece].len; at < end; at++) {
            put_flipped("f", file, at);
            assert_reads("f", survivors[piece], " at byte ");
        }
    }
}

TEST(any_cut_is_reported_and_keeps_the_frames_before_it)
{
    struct slice file = write_fixture("f", "a | b");
    slice_list pieces = pieces_of(test_arena(), file);
    size_t a_ends = pieces.items[0].len + pieces.items[1].len, b_ends = a_ends + pieces.items[2].len;
    for (size_t len = 4; len < file.len; len++) {
        put_file("f", slice_head(file, len));
        struct error err;
        AUTO_STORE_READER struct store_reader *r = store_open("f", &err);
        const char *kept = len + LINK_BYTES >= b_ends ? "a b " : len + LINK_BYTES >= a_ends ? "a " : "";
        assert_true(slice_starts_with(read_ids(r), slice_of(kept)));
        /* The header alone is also what the zstd program would write. */
        if (len == pieces.items[0].len - LINK_BYTES)
            continue;
        assert_false(store_intact(r, &err));
        assert_mentions(err.cause, "f is truncated at byte");
    }
}

TEST(removed_moved_repeated_and_borrowed_frames_break_the_chain)
{
    slice_list pieces = pieces_of(test_arena(), write_fixture("f", "a | b | c"));
    *list_push(test_arena(), &pieces) = pieces_of(test_arena(), write_fixture("other", "a | x | c")).items[2];
    static const char *const rows[][2] = {
        {"0134", "a c "},    {"02134", "b a c "}, {"011234", "a a b c "},
        {"01534", "a x c "}, {"1234", "a b c "},  {"0124", "a b "},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        put_pieces("f", pieces, rows[i][0]);
        assert_reads("f", rows[i][1], "broken hash chain");
    }
}

TEST(concatenated_fixtures_are_read_and_searched)
{
    slice_list pieces = pieces_of(test_arena(), write_fixture("f", "a"));
    slice_list more = pieces_of(test_arena(), write_fixture("g", "b"));
    EACH (piece, more)
        *list_push(test_arena(), &pieces) = *piece;
    put_pieces("f", pieces, "012345");
    assert_reads("f", "a b ", NULL);
    assert_selects("f", "a", "a ", NULL);
    put_pieces("f", pieces, "01345");
    assert_reads("f", "a b ", "the one before has no seal");
}

TEST(a_lost_header_never_makes_raw_cases_look_redacted)
{
    struct error err;
    struct store_writer *w = store_create(&(struct store_target){.path = "raw"}, &err);
    append_cases(w, "b");
    assert_true(store_close(w, &err));
    slice_list pieces = pieces_of(test_arena(), write_fixture("f", "a"));
    slice_list raw_pieces = pieces_of(test_arena(), file_content("raw"));
    if (raw_pieces.count < 2)
        fail_msg("the raw fixture has no frame after its header");
    *list_push(test_arena(), &pieces) = raw_pieces.items[1];
    put_pieces("f", pieces, "013");
    put_file("plain", S(HEADER "\n" CASE("a") "\n{\"type\":\"header\",\"form\n" CASE("b")));
    for (int i = 0; i < 2; i++) {
        AUTO_STORE_READER struct store_reader *r = store_open(i ? "plain" : "f", &err);
        AUTO_CASE struct agent_case *a = store_next(r);
        AUTO_CASE struct agent_case *b = store_next(r);
        assert_true(a->redacted && !b->redacted);
    }
}

TEST(plain_files_are_read_as_people_save_them)
{
    put_file("f", S("\xef\xbb\xbf\r\n" HEADER "\r\n \r\n" CASE("a") "\r\n{\"type\":\"later\"}\n" CASE("b")));
    assert_reads("f", "a b ", NULL);
    put_file("f", S(HEADER "\n\n{\"type\":\"case\",\n" CASE("b")));
    assert_reads("f", "b ", "f, line 3: bad JSON at column");
}

TEST(a_newer_format_is_refused_by_name)
{
    put_file("f", S("{\"type\":\"header\",\"format\":2}\n" CASE("a")));
    struct error err;
    assert_null(store_open("f", &err));
    assert_mentions(err.cause, "format 2");
    put_file("f", S(CASE("a") "\n{\"type\":\"header\",\"format\":2}\n" CASE("b") "\n" HEADER "\n" CASE("c")));
    assert_reads("f", "a c ", "format 2");
}

TEST(an_id_is_found_whole_or_by_a_unique_start)
{
    write_fixture("indexed", "ab1 ab2 | ab cd | ef cd");
    put_file("plain", S(CASE("ab1") "\n" CASE("ab2") "\n" CASE("ab") "\n" CASE("cd") "\n" CASE("cd")));
    for (int i = 0; i < 2; i++) {
        const char *path = i ? "plain" : "indexed";
        assert_selects(path, "ab", "ab ", NULL);
        assert_selects(path, "c", "cd cd ", NULL);
        assert_selects(path, "a", "", "more than one case");
        assert_selects(path, "z", "", "has no case 'z'");
    }
}

TEST(a_look_up_reads_two_frames_however_long_the_index)
{
    struct error err;
    struct store_writer *w = store_create(&(struct store_target){.path = "f"}, &err);
    for (int i = 0; i < 3000; i++)
        append_cases(w, arena_printf(test_arena(), "%04d-%0200d%s", i, 0, i % 100 ? "" : " |").ptr);
    assert_true(store_close(w, &err));
    for (int i = 0; i < 3000; i += 499) {
        AUTO_STORE_READER struct store_reader *r = store_open("f", &err);
        uint64_t opening_frames = store_tally(r)->frames;
        assert_true(store_select(r, arena_printf(test_arena(), "%04d", i), &err));
        assert_int_equal(store_tally(r)->frames - opening_frames, 2);
    }
}

TEST(a_look_up_parses_only_the_cases_that_may_be_the_one)
{
    write_fixture("f", "a b\"c \xff d");
    assert_selects("f", "b\"", "b\"c ", NULL);
    assert_selects("f", "\xff", "\xff ", NULL);
    struct error err;
    AUTO_STORE_READER struct store_reader *r = store_open("f", &err);
    assert_true(store_select(r, S("d"), &err));
    assert_int_equal(store_tally(r)->cases, 3);
}

TEST(a_damaged_index_falls_back_to_a_scan)
{
    struct slice file = write_fixture("f", "a | b");
    put_flipped("f", file, file.len - LINK_BYTES - 9);
    assert_selects("f", "b", "b ", NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_file_of_format_1_stays_readable),
        SCRATCH_TEST(any_changed_byte_is_reported_and_costs_only_its_frame),
        SCRATCH_TEST(any_cut_is_reported_and_keeps_the_frames_before_it),
        SCRATCH_TEST(removed_moved_repeated_and_borrowed_frames_break_the_chain),
        SCRATCH_TEST(concatenated_fixtures_are_read_and_searched),
        SCRATCH_TEST(a_lost_header_never_makes_raw_cases_look_redacted),
        SCRATCH_TEST(plain_files_are_read_as_people_save_them),
        SCRATCH_TEST(a_newer_format_is_refused_by_name),
        SCRATCH_TEST(an_id_is_found_whole_or_by_a_unique_start),
        SCRATCH_TEST(a_look_up_reads_two_frames_however_long_the_index),
        SCRATCH_TEST(a_look_up_parses_only_the_cases_that_may_be_the_one),
        SCRATCH_TEST(a_damaged_index_falls_back_to_a_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
