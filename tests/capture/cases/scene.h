/* Plays exchanges into the case engine, and tells what came out as one line of text. */
#pragma once

#include "capture/cases/cases.h"
#include "core/base/clock.h"
#include "tests/support/support.h"

enum { AGENT_PORT = 8080, SETTLE_MS = 60 * 1000 };

#define SCENE_TEST(name) cmocka_unit_test_setup_teardown(name, scene_set_up, scene_tear_down)

int scene_set_up(void **state);
int scene_tear_down(void **state);
/* Starts again with another port and memory limit. */
void scene_restart(uint16_t port, uint64_t max_held_bytes);

/* Starts again with these rules, whose text must last. */
void scene_set_rules(struct capture_rules rules);

struct cases *scene_engine(void);
int64_t scene_now_ns(void);
/* 10.0.0.HOST. The agent is host 1 and its customers host 2. */
struct endpoint scene_host(uint8_t host, uint16_t port);
/* Time passes in steps, as it does live. Every event below also takes a millisecond. */
void wait_ms(int64_t ms);

/* `trace` is 0 for no trace header. Turns are POST /NAME. */
struct exchange *begin_turn(const char *name, int trace, const char *body);
/* `line` is "POST http://shop.test/refund". */
struct exchange *begin_call(const char *line, int trace, const char *body);
/* `line` is as for a call. `header` is "Name: value", or NULL. */
struct exchange *begin_turn_with(const char *line, const char *header, const char *body);
struct exchange *begin_call_with(const char *line, const char *header, const char *body);
void answer_with(struct exchange *exchange, int status, const char *header, const char *body);
/* A status of 0 is no response. */
void answer(struct exchange *exchange, int status, const char *body);

/* Formats, and turns each ' into ". */
PRINTF_LIKE(1) const char *json(const char *format, ...);

/* Whole calls: POST /NAME, GET /NAME, and a model call with these messages. */
void make_write(const char *name, int trace);
void make_read(const char *name, int trace);
void ask_model(int trace, const char *messages);
/* A whole turn whose request and response have these conversation ids, either of which may be NULL. */
void make_turn(const char *name, const char *asked, const char *answered);

/* The cases handed over so far: "a(refund:trace) b() !gap | c()". A turn without a request is "-". */
struct slice cases_so_far(void);
struct slice cases_at_finish(void);
struct slice case_id_at(size_t index);
uint64_t counted(enum cases_counter counter);
