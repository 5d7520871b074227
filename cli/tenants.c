#include "cli/tenants.h"

#include "cli/preview.h"
#include "cli/terminal.h"
#include "core/store/stream.h"

/* Cases that --case leaves out count too. */
static bool notice_fixtures(const struct invocation *call, struct error *err)
{
    EACH (path, call->operands) {
        if (!can_be_read_twice(*path) && !is_stream_url(*path)) {
            error_set(
                err,
                "%s can be read only once, so nothing shows beforehand that a tenant is not production's",
                *path);
            return fail_hint(err, "save the cases to a file first, with `understudy copy`");
        }
    }
    AUTO_ARENA struct arena arena = {0};
    AUTO_INPUTS struct inputs inputs = {.scenarios.are_taken = true};
    if (!inputs_open(&inputs, &arena, call->operands, (word_list){0}, err))
        return false;
    for (struct agent_case *c; (c = inputs_next(&inputs)); case_free(c))
        tenants_notice(&call->world, c);
    return inputs_intact(&inputs, err) || fail_while(err, "checking that no tenant is production's");
}

bool tenants_prepare(const struct invocation *call, struct tenant_use use, struct error *err)
{
    const struct world *world = &call->world;
    EACH (host, world->hosts)
        EACH (entry, call->hosts)
            if (host->tenant && entry->name == host->name)
                host->tenant->key_env = entry->key_env;
    if (!tenants_open(world, use, err))
        return false;
    /* Nothing is known before `watch` starts. A worker learns from what its stream holds so far. */
    if ((use.is_beside_production && call->operands.count == 0) || !tenants_depend_on_production(world))
        return true;
    return notice_fixtures(call, err) && tenants_check(world, err);
}

void tenants_print_problems(const struct world *world)
{
    EACH (host, world->hosts) {
        const char *problem = host->tenant ? host->tenant->problem : NULL;
        if (problem) {
            print_styled(stderr, STYLE_WARNING, "a call to the tenant at %s failed: %s", host->tenant->url,
                         problem);
            fputc('\n', stderr);
        }
    }
}
