#include "cli/budgets.h"

#include "cli/live_model.h"
#include "sink/budgets/budgets.h"
#include "sink/tools/tools.h"

#include <stdio.h>

struct prices *budgets_prices(const struct invocation *call, const char *model_price)
{
    struct prices *prices = arena_new(call->arena, struct prices);
    EACH (host, call->hosts)
        if (host->input_price > 0 || host->output_price > 0)
            *list_push(call->arena, &prices->list) =
                (struct price){host->name, host->input_price, host->output_price};
    struct slice output = slice_of(model_price), input = slice_cut(&output, ',');
    struct price general = {0};
    if (parse_money(input, &general.input) && parse_money(output, &general.output))
        *list_push(call->arena, &prices->list) = general;
    return prices;
}

static bool any_tool_has_value(const struct tools *tools)
{
    for (size_t i = 0; tools && i < tools->list.count; i++)
        if (tools->list.items[i].value.len)
            return true;
    return false;
}

bool budgets_suit(const struct world *world, struct slice text, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    struct budgets budgets;
    if (!budgets_parse(&scratch, text, &budgets, err))
        return false;
    if (budgets.cost.len && world->prices->list.count == 0) {
        error_set(err, "the budget on cost needs a price");
        return fail_hint(err, "give the model's host an input_price and an output_price under 'hosts:', or "
                              "use --model-price 2.5,10");
    }
    if (budgets.value.count && !any_tool_has_value(world->tools))
        fputs("understudy: the budget on value limits nothing, since no tool has a 'value'\n"
              "  hint: name the field that holds the sum, as in 'tools: {refund: {match: POST /refunds, "
              "value: amount}}'\n",
              stderr);
    return true;
}
