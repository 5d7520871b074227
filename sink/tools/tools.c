#include "sink/tools/tools.h"

const struct tool *tool_named(const struct tools *tools, struct slice name)
{
    if (tools)
        EACH (tool, tools->list)
            if (slice_equal(tool->name, name))
                return tool;
    return NULL;
}

struct tool_match tool_for(const struct world *world, const struct message *request)
{
    struct tool_match best = {0};
    if (!world || !world->tools)
        return best;
    AUTO_ARENA struct arena scratch = {0};
    struct pattern_subject subject = {&scratch, world, request};
    uint64_t best_fit = 0;
    EACH (tool, world->tools->list) {
        EACH (pattern, tool->patterns) {
            uint64_t fit = request_pattern_fit(pattern, &subject);
            if (fit > best_fit) {
                best_fit = fit;
                best = (struct tool_match){tool, pattern};
            }
        }
    }
    return best;
}
