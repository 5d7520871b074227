/* What every C test includes. */
#pragma once

/* core/base/error.h has a better use for the name, whichever header comes first. */
#pragma push_macro("fail")
#undef fail
// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on
#undef fail
#pragma pop_macro("fail")

#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())

#include "core/base/buffer.h"
#include "core/base/error.h"
#include "core/case/case.h"

#define TEST(name) static void name(void **state UNUSED)

#define assert_text(actual, expected) assert_slice_at(actual, slice_of(expected), __FILE__, __LINE__)
#define assert_slice(actual, expected) assert_slice_at(actual, expected, __FILE__, __LINE__)
void assert_slice_at(struct slice actual, struct slice expected, const char *file, int line);

/* Lasts until the program ends. */
struct arena *test_arena(void);

/* Paths are relative to tests/. */
const char *test_path(const char *path);
struct slice test_file(const char *path);
/* The paths that match a shell pattern, sorted. There must be at least one. */
slice_list test_files(const char *pattern);

/* A number below `bound` from a seeded sequence, for property tests. */
size_t test_random(uint64_t *state, size_t bound);
/* Up to `max_len` bytes drawn from `alphabet`, with a NUL after them. */
struct slice test_random_text(uint64_t *state, struct slice alphabet, size_t max_len);
#define TEST_ANY_BYTE S("")

/* `line` is "POST https://shop.test/refunds?x=1". A body that starts with a bracket is marked as JSON. */
struct message *test_request(struct arena *arena, const char *line, const char *body);
struct message *test_response(struct arena *arena, int status, const char *body);
/* Appends a POST /chat turn, and a call to the last turn. */
struct turn *test_add_turn(struct agent_case *c, const char *request_body, const char *response_body);
struct call *test_add_call(struct agent_case *c, enum call_kind kind, const char *line,
                           const char *request_body, const char *response_body);
