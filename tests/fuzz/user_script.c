/* Any script is refused with its place, or else talks within its limit and comes to a stop. */
#include "replay/user/user.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct error err;
    const struct yaml *root = yaml_parse(&c->arena, "f", slice_at(data, size), &err);
    const struct user_script *script =
        root ? user_script_read(&(struct settings){&c->arena, "f"}, root, &err) : NULL;
    if (!script) {
        assert(slice_starts_with(slice_of(err.cause), S("f:")));
        return 0;
    }
    struct user *user = user_new(&c->arena, script, size);
    struct slice rest = slice_at(data, size);
    struct user_line line;
    size_t turns = 0;
    while (user_answer(user, &(struct heard){.words = slice_cut_line(&rest)}, &line)) {
        turns++;
        assert(line.words.len && turns <= USER_MAX_TURNS);
        EACH (fact, line.facts)
            assert(slice_contains(line.words, *fact));
    }
    c->verdict = arena_new(&c->arena, struct verdict);
    user_report(user, true, c);
    assert(turns > 0 && c->verdict->expectations.count > 0);
    return 0;
}
