/* A sink for shop.test, and a candidate that calls it. */
#pragma once

#include "sink/sink.h"
#include "sink/state/state.h"
#include "tests/support/support.h"

struct shop {
    struct agent_case *recorded, *candidate;
    struct contract *contract;
    struct resource orders; /* for /orders, if a test fills it before the case begins */
    struct resources resources;
    struct world_host host;
    struct world world;
    alias_list aliases;
    struct sink *sink;
    struct header header; /* for the next request */
    struct call last;
};

#define SHOP(name) AUTO(shop_free) struct shop name = {.recorded = case_new()}

void shop_free(struct shop *s);
/* Its paths start with /v1. */
void shop_use_contract(struct shop *s);
/* Here and below, `line` is "GET /orders/7". */
struct call *shop_record(struct shop *s, const char *line, const char *body, const char *answer);
void shop_begin_case(struct shop *s);
/* Gives the answer's body. With a contract, that must fit it. */
struct slice shop_ask(struct shop *s, const char *line, const char *body);
int shop_status(struct shop *s, const char *line, const char *body);
/* Of the last answer: "data.id". */
struct slice shop_field(const struct shop *s, const char *path);
PRINTF_LIKE(1) const char *text_of(const char *format, ...);

#define assert_answer(s, line, body, answer, answerer) \
    do { \
        assert_text(shop_ask(s, line, body), answer); \
        assert_int_equal((s)->last.answered_by, ANSWERED_BY_##answerer); \
    } while (0)
