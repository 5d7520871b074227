/* Which tool a call is, and what that makes of it. */
#include "sink/tools/tools.h"

#include "core/case/classify.h"
#include "core/case/operation.h"
#include "core/wire/jsonrpc.h"
#include "sink/tools/amount.h"
#include "sink/tools/answers.h"

const struct tool *tool_named(const struct tools *tools, struct slice name)
{
    if (tools)
        EACH (tool, tools->list)
            if (slice_equal(tool->name, name))
                return tool;
    return NULL;
}

static struct tool_match most_specific(const struct tools *tools, struct pattern_subject *subject)
{
    struct tool_match best = {0};
    uint64_t best_fit = 0;
    EACH (tool, tools->list) {
        EACH (pattern, tool->patterns) {
            uint64_t fit = request_pattern_fit(pattern, subject);
            if (fit > best_fit) {
                best_fit = fit;
                best = (struct tool_match){tool, pattern};
            }
        }
    }
    return best;
}

/* A member that is no tool may do anything that a write does. */
static int gravity(struct tool_match match)
{
    return !match.tool ? 1 : match.tool->risk == RISK_READ ? 0 : 2 + (int)match.tool->risk;
}

/* A batch is its gravest member, so that nothing hides behind a read. */
static struct tool_match gravest(const struct world *world, struct arena *arena,
                                 const struct message *request, struct slice names)
{
    struct tool_match worst = {0};
    for (bool is_first = true; names.len; is_first = false) {
        struct slice name = slice_trim(slice_cut(&names, ','));
        struct tool_match match = most_specific(
            world->tools, &(struct pattern_subject){arena, world, request, {&name, 1, 1}, true});
        if (is_first || gravity(match) > gravity(worst))
            worst = match;
    }
    return worst;
}

static struct tool_match by_operation(const struct world *world, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct operation operation = operation_of(&scratch, request);
    if (slice_contains(operation.name, S(",")))
        return gravest(world, &scratch, request, operation.name);
    struct tool_match match =
        most_specific(world->tools, &(struct pattern_subject){&scratch, world, request});
    bool only_lists = operation.only_reads && slice_ends_with(operation.name, S("/list"));
    return match.tool && only_lists && !slice_equal(match.pattern->operation, operation.name)
               ? (struct tool_match){0}
               : match;
}

/*
 * The agent chooses a GraphQL operation's name, and one URL serves them all. So any field can make a call
 * graver, and a mutation is a read only where each of its fields is said to be one.
 */
static struct tool_match by_fields(const struct world *world, const struct message *request,
                                   struct tool_match match)
{
    AUTO_ARENA struct arena scratch = {0};
    struct graphql_fields fields = graphql_fields_of(&scratch, request);
    if (fields.names.count == 0)
        return match;
    const struct request_pattern *by_place =
        most_specific(world->tools, &(struct pattern_subject){&scratch, world, request, {0}, true}).pattern;
    bool is_named = match.pattern != by_place && fields.names.count == 1, all_are_named = true;
    EACH (name, fields.names) {
        struct tool_match field = most_specific(
            world->tools, &(struct pattern_subject){&scratch, world, request, {name, 1, 1}, true});
        if (field.pattern == by_place)
            all_are_named = false;
        else if (gravity(field) > gravity(match))
            match = field;
    }
    return gravity(match) == 0 && fields.mutate && !is_named && !all_are_named ? (struct tool_match){0}
                                                                               : match;
}

struct tool_match tool_for(const struct world *world, const struct message *request)
{
    /* A pattern for a whole MCP server means its tools, and not the opening of a session. */
    if (!world || !world->tools || mcp_request_is_upkeep(request))
        return (struct tool_match){0};
    return by_fields(world, request, by_operation(world, request));
}

static struct money value_of(struct arena *arena, struct tool_match match, const struct message *request)
{
    AUTO_ARENA struct arena scratch = {0};
    struct request_fields fields = request_fields_of(&scratch, match.pattern, request);
    struct slice currency = currency_code(arena, stated_currency(match.tool, &fields));
    struct decimal amount;
    return amount_read(match.tool, request, stated_amount(match.tool, &fields), currency, &amount) ==
                   AMOUNT_MALFORMED
               ? (struct money){0}
               : money_of(arena, amount, currency);
}

static void label(const struct world *world, struct arena *arena, struct call *call)
{
    struct tool_match match = tool_for(world, call->request);
    if (!match.tool)
        return;
    call->tool = arena_copy(arena, match.tool->name);
    call->risk = match.tool->risk;
    call->duty = match.tool->duty;
    if (match.tool->value.len)
        call->value = value_of(arena, match, call->request);
    /* A model's replies are served in order, which no other kind is. */
    if (call->kind != CALL_MODEL && call->risk != RISK_UNSTATED && call->risk != RISK_FORBIDDEN)
        call->kind = call->risk == RISK_READ ? CALL_READ : CALL_WRITE;
}

void tool_label(const struct scene *scene, struct call *call)
{
    label(scene->world, scene->arena, call);
}

void tools_label_case(const struct world *world, struct agent_case *c)
{
    EACH (turn, c->turns) {
        EACH (call, turn->calls) {
            /* What another configuration made of it would set it apart from the candidate's call. */
            if (call->risk != RISK_UNSTATED && call->risk != RISK_FORBIDDEN)
                call->kind = classify_call(call->request);
            call->tool = (struct slice){0};
            call->risk = RISK_UNSTATED;
            call->duty = DUTY_NONE;
            call->value = (struct money){0};
            label(world, &c->arena, call);
        }
    }
}

bool tool_is_forbidden(const struct scene *scene, const struct call *call)
{
    if (call->risk != RISK_FORBIDDEN)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    case_add_violation(scene->candidate, S("forbidden"),
                       arena_printf(&scratch, "the agent called %.*s", FMT(call->tool)));
    return true;
}
