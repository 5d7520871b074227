/* The lines are a pattern, a target and a canned body. What is filled into JSON leaves it JSON. */
#include "core/case/operation.h"
#include "sink/tools/answers.h"
#include "sink/tools/tools.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct slice rest = slice_at(data, size), text = slice_cut_line(&rest);
    struct request_pattern pattern;
    struct error err;
    if (!request_pattern_parse(text, &pattern, &err))
        return 0;
    AUTO_CASE struct agent_case *c = case_new();
    struct message request = {S("POST"), S("https"), S("shop.test"), slice_cut_line(&rest)};
    struct canned_answer canned = {.status = 200, .body = rest, .is_json = true};
    struct tool tool = {S("tool"), {&pattern, 1, 1}, .value = S("sum"), .answers = {&canned, 1, 1}};
    struct world world = {.tools = &(struct tools){{&tool, 1, 1}}};
    struct scene scene = {&c->arena, &world, c, c};
    struct call call = {&request};
    tool_label(&scene, &call);
    bool is_answered = tool_answers(&scene, &(struct canned_progress){0}, books_new(&scene), &call);
    /* A request that names operations is also matched by each of its fields and members. */
    if (!operation_of(&c->arena, &request).name.len && !graphql_fields_of(&c->arena, &request).names.count)
        assert(is_answered == (request_pattern_match(&pattern, NULL, &request) > 0));
    if (is_answered && json_parse(&c->arena, rest, NULL))
        assert(json_parse(&c->arena, call.response->body, NULL));
    return 0;
}
