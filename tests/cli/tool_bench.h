/* A sink under a configuration, for the tests of tools and of payments. */
#pragma once

#include "tests/support/support.h"

#include "cli/commands.h"
#include "cli/options.h"
#include "sink/sink.h"
#include "sink/tools/tools.h"

#include <sys/mman.h>

struct bench {
    struct invocation call;
    struct agent_case *recorded, *candidate;
    alias_list aliases;
    const struct approver *approver;
    struct sink *sink;
    const struct call *last;
};

static inline void bench_free(struct bench *b)
{
    case_free(b->candidate);
    case_free(b->recorded);
}

static inline void configure(struct bench *b, const char *yaml)
{
    AUTO_CLOSE int file = memfd_create("configuration", 0);
    assert_int_equal(write(file, yaml, strlen(yaml)), strlen(yaml));
    char *words[] = {(char *)"-c", (char *)arena_printf(test_arena(), "/proc/self/fd/%d", file).ptr, NULL};
    struct error err;
    b->call.arena = test_arena();
    if (!parse_options(&capture_command, words, &b->call, &err))
        fail_msg("%s", err.cause);
    test_add_turn(b->recorded, "{}", "{}");
}

#define BENCH(name, yaml) \
    AUTO(bench_free) struct bench name = {.recorded = case_new(), .candidate = case_new()}; \
    configure(&(name), yaml)

/* The first call does this too. Whatever production did must have been added by then. */
static inline void next_turn(struct bench *b)
{
    if (!b->sink) {
        tools_label_case(&b->call.world, b->recorded);
        b->candidate->verdict = arena_new(&b->candidate->arena, struct verdict);
        b->sink = sink_new(&(struct sink_options){b->recorded, b->candidate, &b->aliases,
                                                  .world = &b->call.world, .approver = b->approver});
    }
    test_add_turn(b->candidate, "{}", "{}");
    sink_begin_turn(b->sink, b->recorded->turns.items);
}

/* `key` is an idempotency key, or NULL. A body that is not JSON is a form. Returns the status. */
static inline int ask_under(struct bench *b, const char *key, const char *line, const char *body)
{
    if (!b->sink)
        next_turn(b);
    struct arena *arena = &b->candidate->arena;
    struct message *request = test_request(arena, line, body);
    if (body[0] && !message_header(request, "content-type").len)
        message_add_header(arena, request, S("content-type"), S("application/x-www-form-urlencoded"));
    if (key)
        message_add_header(arena, request, S("Idempotency-Key"), arena_copy(arena, slice_of(key)));
    b->last = sink_answer(b->sink, request);
    return b->last->response->status;
}

static inline int ask(struct bench *b, const char *line, const char *body)
{
    return ask_under(b, NULL, line, body);
}

/* A field of the last answer. */
static inline struct slice answered(const struct bench *b, const char *path)
{
    return json_text(test_arena(), json_path(json_parse(test_arena(), b->last->response->body, NULL), path));
}

#define MCP "POST https://mcp.test/mcp"
#define USE(tool, arguments) \
    "{\"jsonrpc\":\"2.0\",\"id\":9,\"method\":\"tools/call\",\"params\":{\"name\":\"" tool \
    "\",\"arguments\":" arguments "}}"
