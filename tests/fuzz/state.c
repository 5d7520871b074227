/*
 * Each line is "METHOD TARGET BODY", with production's answer after a tab if production made the call. The
 * candidate makes them all; on a second run it makes only production's, and must get exactly its answers.
 */
#include "sink/sink.h"
#include "tests/support/fuzz.h"

#include "core/base/json.h"
#include "core/case/classify.h"

enum { MAX_CALLS = 24 };

static struct message *request_of(struct arena *arena, struct slice line)
{
    struct message *request = arena_new(arena, struct message);
    *request = (struct message){.scheme = S("http"), .host = S("shop.test"), .method = slice_cut(&line, ' ')};
    request->target = slice_cut(&line, ' ');
    request->body = line;
    message_add_header(arena, request, S("content-type"), S("application/x-www-form-urlencoded"));
    return request;
}

static void play(const struct agent_case *recorded, struct slice text, bool departs)
{
    AUTO_CASE struct agent_case *candidate = case_new();
    alias_list aliases = {0};
    struct sink *sink = sink_new(&(struct sink_options){recorded, candidate, &aliases});
    sink_begin_turn(sink, recorded->turns.items);
    for (size_t i = 0; text.len && i < MAX_CALLS; i++) {
        struct slice answer = slice_cut_line(&text), line = slice_cut(&answer, '\t');
        if (!departs && answer.len == 0)
            continue;
        const struct call *call = sink_answer(sink, request_of(&candidate->arena, line));
        assert(departs || call->answered_by != ANSWERED_BY_STATE);
        if (call->answered_by == ANSWERED_BY_STATE && call->kind == CALL_READ)
            assert(json_parse(&candidate->arena, call->response->body, NULL));
    }
    EACH (change, candidate->records)
        assert(change->after.len == 0 || json_parse(&candidate->arena, change->after, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *recorded = case_new();
    struct arena *arena = &recorded->arena;
    struct turn *turn = list_push(arena, &recorded->turns);
    struct slice text = slice_at(data, size);
    for (size_t i = 0; text.len && i < MAX_CALLS; i++) {
        struct slice answer = slice_cut_line(&text), line = slice_cut(&answer, '\t');
        if (answer.len == 0)
            continue;
        struct call *call = list_push(arena, &turn->calls);
        *call = (struct call){request_of(arena, line), arena_new(arena, struct message)};
        *call->response = (struct message){.status = 200, .body = answer};
        call->kind = classify_call(call->request);
    }
    play(recorded, slice_at(data, size), true);
    play(recorded, slice_at(data, size), false);
    return 0;
}
