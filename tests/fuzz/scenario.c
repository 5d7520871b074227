/* Any stored scenario, and any YAML, gives an error or a scenario whose turns can be sent. */
#include "replay/scenario/scenario.h"
#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    AUTO_BUFFER struct buffer json = {0};
    struct error err = {0};
    const struct yaml *root = yaml_parse(&c->arena, "f", slice_at(data, size), &err);
    if (root)
        yaml_write_json(&json, root);
    /* As it is stored, since then it can name no file to be read. */
    c->scenario = root ? buffer_slice(&json) : slice_at(data, size);
    const struct scenario *scenario = scenario_of(&c->arena, c, NULL, &err);
    assert(scenario || err.cause[0]);
    if (!scenario)
        return 0;
    EACH (turn, scenario->turns) {
        struct message *request = talk_request(&c->arena, &scenario->talk, turn->words, c->turns);
        assert(slice_starts_with(request->target, S("/")));
        if (c->turns.count < 4)
            *list_push(&c->arena, &c->turns) = (struct turn){request, request};
    }
    return 0;
}
