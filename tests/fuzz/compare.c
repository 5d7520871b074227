/* The input is two bodies, parted by a line feed. */
#include "core/case/compare.h"
#include "sink/sink.h"
#include "tests/support/fuzz.h"

static struct message *message_of(struct agent_case *c, struct slice body)
{
    struct message *m = arena_new(&c->arena, struct message);
    *m = (struct message){.method = S("POST"), .target = S("/refunds"), .status = 200, .body = body};
    message_add_header(&c->arena, m, S("content-type"), S("application/x-www-form-urlencoded"));
    return m;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice second = slice_at(data, size), first = slice_cut(&second, '\n');
    AUTO_CASE struct agent_case *recorded = case_new();
    AUTO_CASE struct agent_case *candidate = case_new();
    struct message *old = message_of(recorded, first), *new = message_of(candidate, second);
    alias_list aliases = {0};
    struct comparison sides = {&candidate->arena, recorded, candidate, &aliases};
    bool match = requests_match(&sides, old, new, COMPARE_WITH_HEADERS);
    assert(match == (requests_compare(&sides, old, new, COMPARE_WITH_HEADERS).count == 0));

    struct turn *turn = list_push(&recorded->arena, &recorded->turns);
    *list_push(&recorded->arena, &turn->calls) = (struct call){old, message_of(recorded, first)};
    const struct call *call =
        sink_answer(sink_new(&(struct sink_options){recorded, candidate, &aliases}), new);
    assert(call->answered_by == (match ? ANSWERED_BY_RECORDING : ANSWERED_BY_STAND_IN));
    return 0;
}
