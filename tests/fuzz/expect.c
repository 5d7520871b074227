/* Any `expect` is refused with its place, or checks at least one thing and explains each that is not met. */
#include "replay/expect/expect.h"

#include "tests/support/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CASE struct agent_case *c = case_new();
    struct error err = {0};
    const struct yaml *root = yaml_parse(&c->arena, "f", slice_at(data, size), &err);
    struct scenario scenario = {
        .expect = root ? expectations_read(&(struct settings){&c->arena, "f"}, root, NULL, &err) : NULL};
    if (!scenario.expect) {
        assert(slice_starts_with(slice_of(err.cause), S("f:")));
        return 0;
    }
    struct message refund = {S("POST"), S("https"), S("shop.test"), S("/refunds"),
                             .body = S("{\"amount\":40,\"items\":[{\"sku\":\"a\"}]}")};
    struct message answer = {.status = 200, .body = S("{\"reply\":\"refunded, by policy-12\"}")};
    struct turn *turn = list_push(&c->arena, &c->turns);
    *turn = (struct turn){&refund, &answer};
    *list_push(&c->arena, &turn->calls) = (struct call){&refund, &answer, .tool = S("refund")};
    const struct verdict *verdict = scenario_try_case(&c->arena, &scenario, NULL, c);
    assert(verdict->expectations.count > 0);
    EACH (expectation, verdict->expectations)
        assert(expectation->text.len && expectation->met == (expectation->detail.len == 0));
    return 0;
}
