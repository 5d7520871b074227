/* The lines are an --expect and a --forbid. Whatever is accepted becomes a JSON object. */
#include "cli/pick_wishes.h"
#include "core/base/utf8.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct slice rest = slice_at(data, size), expect;
    word_list expected = {0}, forbidden = {0};
    *list_push(&c->arena, &expected) = arena_copy(&c->arena, slice_cut_line(&rest)).ptr;
    if (rest.len)
        *list_push(&c->arena, &forbidden) = arena_copy(&c->arena, rest).ptr;
    struct wishes wishes = {0};
    slice_list warnings = {0};
    struct error err;
    if (wishes_read(&c->arena, expected, forbidden, &wishes, &err) &&
        wishes_apply(&c->arena, &wishes, c, &(struct world){0}, true, &expect, &warnings, &err) &&
        utf8_is_valid(slice_at(data, size)))
        assert(json_is(json_parse(&c->arena, expect, NULL), JSON_OBJECT));
    return 0;
}
