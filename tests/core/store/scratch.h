/* A folder of its own for each test, and small fixtures in it. */
#pragma once

#include "tests/support/support.h"

#include "core/store/store.h"

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

/* cmocka's set-up and tear-down: the folder is the working one in between. */
int enter_scratch(void **state);
int leave_scratch(void **state);

struct slice file_content(const char *path);
void put_file(const char *path, struct slice content);
struct agent_case *redacted_case(const char *id);
/* `ids` are separated by spaces, and a "|" among them ends a frame. */
void append_cases(struct store_writer *w, const char *ids);
struct slice write_fixture(const char *path, const char *ids);
/* The ids of the cases left, each followed by a space. */
struct slice read_ids(struct store_reader *r);
/* `damage` is part of the first fault's cause, or NULL if there must be none. */
void assert_reads(const char *path, const char *ids, const char *damage);
void assert_mentions(const char *text, const char *part);
