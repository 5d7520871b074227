#include "tests/core/store/scratch.h"

#include "core/store/io.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>

int enter_scratch(void **state)
{
    *state = mkdtemp((char *)arena_copy(test_arena(), S("/tmp/understudy-test-XXXXXX")).ptr);
    return *state ? chdir(*state) : -1;
}

static int remove_entry(const char *path, const struct stat *info UNUSED, int type UNUSED,
                        struct FTW *at UNUSED)
{
    return remove(path);
}

int leave_scratch(void **state)
{
    return chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

struct slice file_content(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER struct buffer content = {0};
    assert_true(fd >= 0 && read_exactly(fd, 0, (size_t)lseek(fd, 0, SEEK_END), &content));
    return buffer_move(&content, test_arena());
}

void put_file(const char *path, struct slice content)
{
    unlink(path);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_true(write_all(fd, content));
}

struct agent_case *redacted_case(const char *id)
{
    struct agent_case *c = case_new();
    c->id = arena_copy(&c->arena, slice_of(id));
    c->redacted = true;
    test_add_turn(c, "{\"message\":\"hello\"}", id);
    return c;
}

void append_cases(struct store_writer *w, const char *ids)
{
    for (struct slice rest = slice_of(ids); rest.len;) {
        struct slice id = arena_copy(test_arena(), slice_cut(&rest, ' '));
        AUTO_CASE struct agent_case *c = redacted_case(id.ptr);
        struct error err;
        assert_true(slice_equal(id, S("|")) ? store_flush(w, &err) : store_append(w, c, &err));
    }
}

struct slice write_fixture(const char *path, const char *ids)
{
    struct error err;
    struct store_writer *w =
        store_create(&(struct store_target){path, .redacted = true, .key_id = S("k1")}, &err);
    assert_non_null(w);
    append_cases(w, ids);
    path = arena_copy(test_arena(), slice_of(store_writer_path(w))).ptr;
    assert_true(store_close(w, &err));
    return file_content(path);
}

struct slice read_ids(struct store_reader *r)
{
    AUTO_BUFFER struct buffer ids = {0};
    for (struct agent_case *c; (c = store_next(r)); case_free(c))
        buffer_printf(&ids, "%.*s ", FMT(c->id));
    return buffer_move(&ids, test_arena());
}

void assert_mentions(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" lacks \"%s\"", text, part);
}

void assert_reads(const char *path, const char *ids, const char *damage)
{
    struct error err = {0};
    AUTO_STORE_READER struct store_reader *r = store_open(path, &err);
    assert_string_equal(err.cause, "");
    assert_text(read_ids(r), ids);
    assert_int_equal(store_intact(r, &err), !damage);
    assert_mentions(err.cause, damage ? damage : "");
}
