#include "sink/world.h"

#include "core/wire/url.h"

static const struct world_host *named(const struct world *world, struct slice name)
{
    EACH (host, world->hosts)
        if (slice_equal_nocase(slice_of(host->name), name))
            return host;
    return NULL;
}

const struct world_host *world_host(const struct world *world, struct slice host)
{
    if (!world)
        return NULL;
    const struct world_host *found = named(world, host);
    found = found ? found : named(world, host_without_port(host));
    return found ? found : named(world, S(""));
}

const struct contract *world_contract(const struct world *world, struct slice host)
{
    const struct world_host *found = world_host(world, host);
    return found ? found->contract : NULL;
}
