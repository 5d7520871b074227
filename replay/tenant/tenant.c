/* Which tenants may be used at all. */
#include "replay/tenant/tenant.h"

#include "core/wire/http1_write.h"
#include "core/wire/url.h"
#include "replay/tenant/outbound.h"

#include <arpa/inet.h>

bool tenant_set_url(struct tenant *tenant, const char *url)
{
    struct slice rest = slice_of(url), scheme = slice_cut(&rest, ':');
    if (!slice_is_one_of(scheme, "http https") || !slice_skip(&rest, S("//")))
        return false;
    for (size_t i = 0; i < rest.len; i++)
        if (!is_alnum(rest.ptr[i]) && !strchr("-._~:/[]", rest.ptr[i]))
            return false;
    tenant->url = url;
    tenant->tls = slice_equal_nocase(scheme, S("https"));
    tenant->authority = slice_head(rest, slice_find_byte(rest, '/'));
    tenant->base = slice_from(rest, tenant->authority.len);
    tenant->base.len -= slice_ends_with(tenant->base, S("/"));
    struct slice name = host_without_port(tenant->authority);
    uint64_t port;
    return name.len && (!tenant->base.len || path_stays_put(tenant->base)) &&
           (name.len == tenant->authority.len ||
            (slice_to_u64(slice_from(tenant->authority, name.len + 1), &port) && port && port <= UINT16_MAX));
}

static bool is_loopback(struct slice name)
{
    AUTO_ARENA struct arena scratch = {0};
    const char *text = arena_copy(&scratch, name).ptr;
    struct in_addr v4;
    struct in6_addr v6;
    return slice_equal_nocase(name, S("localhost")) ||
           (inet_pton(AF_INET, text, &v4) == 1 && ntohl(v4.s_addr) >> 24 == 127) ||
           (inet_pton(AF_INET6, text, &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6));
}

/*
 * Another port of one host may well be the same service. Only on loopback is it the port that tells services
 * apart, and there one that is not stated could be any.
 */
static bool is_tenant_at(const struct tenant *tenant, struct slice host, struct slice default_port)
{
    struct endpoint own = endpoint_of(tenant->authority, tenant->tls ? S("443") : S("80"));
    struct endpoint other = endpoint_of(host, default_port);
    if (is_loopback(own.name) && is_loopback(other.name))
        return !other.port.len || slice_equal(own.port, other.port);
    own.name.len -= slice_ends_with(own.name, S("."));
    other.name.len -= slice_ends_with(other.name, S("."));
    return slice_equal_nocase(own.name, other.name);
}

static bool read_key(struct tenant *tenant, struct error *err)
{
    if (!tenant->key_env)
        return tenant->key_place == KEY_AS_SENT || fail(err, "'key_in' needs 'key_env'");
    tenant->key = slice_trim(slice_of(getenv(tenant->key_env)));
    if (tenant->key.len && header_is_sendable(&(struct header){S("authorization"), tenant->key}))
        return true;
    error_set(err, "the variable that 'key_env' names %s",
              tenant->key.len ? "holds more than one line of text" : "is not set");
    return fail_hint(err, "export the test key in it, for understudy and not for the agent");
}

static bool open_tenant(struct tenant *tenant, struct tenant_use use, struct error *err)
{
    if (!tenant->tls && !tenant->allows_plain_http &&
        !is_loopback(endpoint_of(tenant->authority, S("")).name)) {
        error_set(err, "plain http would show the key to the network");
        return fail_hint(err, "use https, or set 'allow_plain_http: true'");
    }
    if (use.jobs > 1 && (tenant->reset || !tenant->only_reads)) {
        error_set(err, "cases that play side by side would %s one another's records",
                  tenant->reset ? "reset" : "change");
        return fail_hint(err, "use --jobs 1. Only a tenant with 'only: reads' and no 'reset' can be shared");
    }
    tenant->may_be_production = tenant->only_reads ? !use.is_beside_production || tenant->allows_watched_reads
                                                   : tenant->allows_production_writes;
    return read_key(tenant, err);
}

bool tenants_open(const struct world *world, struct tenant_use use, struct error *err)
{
    EACH (host, world->hosts) {
        if (!host->tenant)
            continue;
        if (!open_tenant(host->tenant, use, err))
            return fail_while(err, "the tenant of %s", host->name);
        if (is_tenant_at(host->tenant, slice_of(host->name), S("")))
            host->tenant->production_calls_it = true;
    }
    return tenants_check(world, err);
}

bool tenants_depend_on_production(const struct world *world)
{
    EACH (host, world->hosts)
        if (host->tenant && !host->tenant->may_be_production)
            return true;
    return false;
}

static bool case_calls(const struct agent_case *c, const struct tenant *tenant)
{
    EACH (turn, c->turns)
        EACH (call, turn->calls)
            if (is_tenant_at(tenant, call->request->host,
                             slice_equal_nocase(call->request->scheme, S("https")) ? S("443") : S("80")))
                return true;
    return false;
}

void tenants_notice(const struct world *world, const struct agent_case *recorded)
{
    EACH (host, world->hosts)
        if (host->tenant && case_calls(recorded, host->tenant))
            host->tenant->production_calls_it = true;
}

bool tenants_check(const struct world *world, struct error *err)
{
    EACH (host, world->hosts) {
        const struct tenant *tenant = host->tenant;
        if (!tenant || !tenant_is_barred(tenant))
            continue;
        error_set(err, "the tenant of %s is refused: production itself calls %.*s, and %s", host->name,
                  FMT(tenant->authority),
                  tenant->only_reads ? "the candidate's reads would add to its load"
                                     : "the candidate's writes would be executed there");
        if (tenant->only_reads)
            return fail_hint(err, "name a copy of it, or set '" TENANT_ALLOW_READS ": true'");
        return fail_hint(err,
                         "name the vendor's sandbox, or set 'only: reads'. If the key alone selects a test "
                         "account, set '" TENANT_ALLOW_WRITES ": true'");
    }
    return true;
}
