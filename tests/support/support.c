#include "tests/support/support.h"

#include <glob.h>
#include <stdio.h>

void assert_slice_at(struct slice actual, struct slice expected, const char *file, int line)
{
    if (slice_equal(actual, expected))
        return;
    print_error("     got: %.*s\n", FMT(actual));
    print_error("expected: %.*s\n", FMT(expected));
    _fail(file, line);
}

struct arena *test_arena(void)
{
    static struct arena arena;
    return &arena;
}

const char *test_path(const char *path)
{
    return arena_printf(test_arena(), TESTS_FOLDER "/%s", path).ptr;
}

struct slice test_file(const char *path)
{
    FILE *file = fopen(test_path(path), "rbe");
    if (!file)
        fail_msg("cannot open %s", path);
    AUTO_BUFFER struct buffer content = {0};
    for (size_t len; (len = fread(buffer_reserve(&content, BUFSIZ), 1, BUFSIZ, file)) > 0;)
        content.len += len;
    fclose(file);
    return buffer_move(&content, test_arena());
}

slice_list test_files(const char *pattern)
{
    glob_t found;
    if (glob(arena_printf(test_arena(), TESTS_FOLDER "/%s", pattern).ptr, 0, NULL, &found) != 0)
        fail_msg("no file matches %s", pattern);
    slice_list paths = {0};
    for (size_t i = 0; i < found.gl_pathc; i++)
        *list_push(test_arena(), &paths) =
            arena_copy(test_arena(), slice_of(found.gl_pathv[i] + sizeof(TESTS_FOLDER)));
    globfree(&found);
    return paths;
}

size_t test_random(uint64_t *state, size_t bound)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return bound ? (*state >> 33) % bound : 0;
}

struct slice test_random_text(uint64_t *state, struct slice alphabet, size_t max_len)
{
    size_t len = test_random(state, max_len + 1);
    char *text = arena_alloc(test_arena(), len + 1);
    for (size_t i = 0; i < len; i++)
        text[i] = (char)(alphabet.len ? (uint8_t)alphabet.ptr[test_random(state, alphabet.len)]
                                      : test_random(state, 256));
    return slice_at(text, len);
}

static struct message *with_body(struct arena *arena, const char *body)
{
    struct message *m = arena_new(arena, struct message);
    m->body = arena_copy(arena, slice_of(body));
    if (m->body.ptr[0] == '{' || m->body.ptr[0] == '[')
        message_add_header(arena, m, S("content-type"), S("application/json"));
    return m;
}

struct message *test_request(struct arena *arena, const char *line, const char *body)
{
    struct message *m = with_body(arena, body);
    struct slice rest = arena_copy(arena, slice_of(line));
    m->method = slice_cut(&rest, ' ');
    m->scheme = slice_cut(&rest, ':');
    slice_skip(&rest, S("//"));
    m->host = slice_head(rest, slice_find_byte(rest, '/'));
    m->target = slice_from(rest, m->host.len);
    return m;
}

struct message *test_response(struct arena *arena, int status, const char *body)
{
    struct message *m = with_body(arena, body);
    m->status = status;
    return m;
}

struct turn *test_add_turn(struct agent_case *c, const char *request_body, const char *response_body)
{
    struct turn *turn = list_push(&c->arena, &c->turns);
    turn->request = test_request(&c->arena, "POST http://agent.test/chat", request_body);
    turn->response = test_response(&c->arena, 200, response_body);
    return turn;
}

struct call *test_add_call(struct agent_case *c, enum call_kind kind, const char *line,
                           const char *request_body, const char *response_body)
{
    struct call *call = list_push(&c->arena, &c->turns.items[c->turns.count - 1].calls);
    call->kind = kind;
    call->request = test_request(&c->arena, line, request_body);
    call->response = test_response(&c->arena, 200, response_body);
    return call;
}
