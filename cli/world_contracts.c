#include "cli/world_contracts.h"

#include "core/base/map.h"
#include "core/wire/url.h"
#include "sink/contract/contract.h"

#include <sys/stat.h>

/* An empty name is that of the entry for any host. */
static struct world_host *find_host(const struct world *world, struct slice name)
{
    EACH (host, world->hosts)
        if (slice_equal_nocase(slice_of(host->name), name))
            return host;
    return NULL;
}

static struct world_host *host_entry(struct arena *arena, struct world *world, struct slice name)
{
    struct world_host *host = find_host(world, name);
    if (host)
        return host;
    host = list_push(arena, &world->hosts);
    host->name = name.len ? arena_copy(arena, name).ptr : NULL;
    return host;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat one, other;
    return a && b && stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static struct contract *loaded_from(const struct world *world, const char *path)
{
    EACH (host, world->hosts)
        if (host->contract && is_same_file(host->openapi, path))
            return host->contract;
    return NULL;
}

static bool is_in_use(const struct world *world, const struct contract *contract)
{
    EACH (host, world->hosts)
        if (host->contract == contract)
            return true;
    return false;
}

/* The HOST of HOST=FILE. Empty for a bare file, whose own name may hold an "=". */
static struct slice host_in(const char *flag)
{
    struct slice rest = slice_of(flag), host = slice_cut(&rest, '=');
    return !strchr(flag, '=') || access(flag, F_OK) == 0 ? S("") : host;
}

static bool name_files(struct arena *arena, struct world *world, word_list flags, word_list *bare,
                       struct error *err)
{
    AUTO_MAP struct map named = {0};
    EACH (flag, flags) {
        struct slice name = host_in(*flag);
        if (name.len == 0) {
            *list_push(arena, bare) = *flag;
            continue;
        }
        const char *path = *flag + name.len + 1;
        if (strcspn(*flag, "/*@ ") < name.len || !path[0]) {
            error_set(err, "--openapi %s is neither a file nor HOST=FILE", *flag);
            return fail_hint(err, "give the host's plain name, as in --openapi api.shop.test=shop.yaml");
        }
        struct world_host *host = host_entry(arena, world, name);
        if (map_get(&named, slice_of(host->name)) && !is_same_file(host->openapi, path)) {
            error_set(err, "--openapi gives %s two contracts", host->name);
            return fail_hint(err, "keep one of the two, or merge the files");
        }
        map_put(&named, slice_of(host->name), host);
        host->openapi = path;
    }
    return true;
}

/* A host keeps a contract that was named for it, and two bare files may not claim one host. */
static bool serve_hosts(struct arena *arena, struct world *world, const struct map *has_its_own,
                        slice_list names, struct world_host served, struct error *err)
{
    if (names.count == 0) {
        error_set(err, "%s names no host in its servers", served.openapi);
        return fail_hint(err, "say which host it describes: --openapi HOST=%s", served.openapi);
    }
    EACH (name, names) {
        struct world_host *host = host_entry(arena, world, *name);
        if (!host->contract) {
            host->openapi = served.openapi;
            host->contract = served.contract;
        } else if (host->contract != served.contract && !map_get(has_its_own, slice_of(host->name))) {
            error_set(err, "%s and %s both describe %s", host->openapi, served.openapi, host->name);
            return fail_hint(err, "say which host each is for: --openapi HOST=FILE");
        }
    }
    return true;
}

static bool load_bare_files(struct arena *arena, struct world *world, word_list paths, bool serves_any_host,
                            struct error *err)
{
    AUTO_MAP struct map has_its_own = {0};
    EACH (host, world->hosts)
        if (host->contract)
            map_put(&has_its_own, slice_of(host->name), world);
    EACH (path, paths) {
        struct contract *contract = loaded_from(world, *path);
        if (!contract && !(contract = contract_load(*path, err)))
            return false;
        struct slice any = {0};
        slice_list names =
            serves_any_host && paths.count == 1 ? (slice_list){&any, 1} : contract_hosts(contract);
        bool served = serve_hosts(arena, world, &has_its_own, names,
                                  (struct world_host){.openapi = *path, .contract = contract}, err);
        if (!is_in_use(world, contract))
            contract_free(contract);
        if (!served)
            return false;
    }
    return true;
}

/* An entry that only has other settings must not hide the contract that would otherwise serve its host. */
static void inherit_contracts(struct world *world)
{
    EACH (host, world->hosts) {
        const struct world_host *wider = find_host(world, host_without_port(slice_of(host->name)));
        wider = wider && wider->contract ? wider : find_host(world, S(""));
        if (!host->contract && wider) {
            host->openapi = wider->openapi;
            host->contract = wider->contract;
        }
    }
}

bool world_load_contracts(struct arena *arena, struct world *world, const struct world_args *args,
                          struct error *err)
{
    word_list bare = {0};
    if (!name_files(arena, world, args->openapi, &bare, err))
        return false;
    EACH (host, world->hosts)
        if (host->openapi && !(host->contract = loaded_from(world, host->openapi)) &&
            !(host->contract = contract_load(host->openapi, err)))
            return false;
    if (!load_bare_files(arena, world, bare, args->serves_any_host, err))
        return false;
    inherit_contracts(world);
    return true;
}

void world_free_contracts(struct world *world)
{
    EACH (host, world->hosts) {
        struct contract *contract = TAKE(host->contract);
        if (!is_in_use(world, contract))
            contract_free(contract);
    }
}
