#include "cli/config_tenant.h"

#include "core/base/clock.h"
#include "core/wire/http1_write.h"
#include "replay/tenant/tenant.h"

/* NULL if the entry names no tenant, before this member or after it. */
static struct tenant *tenant_of(struct config *config, const struct yaml *member, struct world_host *host,
                                struct error *err)
{
    const struct yaml *url = member;
    while (url->next && !settings_key_is(url->key->text, "tenant"))
        url = url->next;
    if (!host->tenant && settings_key_is(url->key->text, "tenant"))
        host->tenant = arena_new(config->call->arena, struct tenant);
    if (!host->tenant) {
        error_set(err, "'%s' is a setting of a test tenant, and this host has none", member->key->text.ptr);
        error_hint(err, "add 'tenant: https://...', or remove it");
        settings_blame(&config->file, member->key, err);
    }
    return host->tenant;
}

static struct slice text_of(const struct yaml *member)
{
    return member->type == YAML_TEXT ? member->text : S("");
}

static bool read_switch(struct slice text, bool *value)
{
    *value = slice_is_one_of(text, "true yes on");
    return *value || slice_is_one_of(text, "false no off");
}

static bool read_key_place(struct slice text, struct tenant *tenant)
{
    struct slice place = slice_cut(&text, ' ');
    tenant->key_name = slice_trim(text);
    if (slice_is_one_of(place, "bearer basic")) {
        tenant->key_place = slice_is_one_of(place, "basic") ? KEY_AS_BASIC : KEY_AS_BEARER;
        return !tenant->key_name.len;
    }
    tenant->key_place = slice_is_one_of(place, "query") ? KEY_IN_QUERY : KEY_IN_HEADER;
    return slice_is_one_of(place, "header query") && header_is_sendable(&(struct header){tenant->key_name});
}

/* Returns what the value should have been, or NULL. */
static const char *read_value(struct slice key, struct slice text, struct tenant *tenant)
{
    if (settings_key_is(key, "tenant"))
        return tenant_set_url(tenant, text.ptr)
                   ? NULL
                   : "a URL such as https://sandbox.crm.test/v2, with no user, password or query";
    if (settings_key_is(key, "only")) {
        tenant->only_reads = true;
        return slice_is_one_of(text, "reads") ? NULL : "'reads', or left out";
    }
    if (settings_key_is(key, "key_in"))
        return read_key_place(text, tenant) ? NULL : "'bearer', 'basic', 'header NAME' or 'query NAME'";
    if (settings_key_is(key, "reset_timeout"))
        return duration_parse(text, &tenant->reset_timeout_ns) && tenant->reset_timeout_ns > 0
                   ? NULL
                   : "a time such as 90s";
    bool *allows = settings_key_is(key, TENANT_ALLOW_WRITES)  ? &tenant->allows_production_writes
                   : settings_key_is(key, TENANT_ALLOW_READS) ? &tenant->allows_watched_reads
                                                              : &tenant->allows_plain_http;
    return read_switch(text, allows) ? NULL : "true or false";
}

static bool read_setting(struct config *config, const struct yaml *member, struct world_host *host,
                         struct error *err)
{
    struct tenant *tenant = tenant_of(config, member, host, err);
    const char *wanted = tenant ? read_value(member->key->text, text_of(member), tenant) : NULL;
    return tenant && (!wanted || settings_must_be(&config->file, member, wanted, err));
}

static bool read_reset(struct config *config, const struct yaml *member, struct world_host *host,
                       struct error *err)
{
    struct tenant *tenant = tenant_of(config, member, host, err);
    return tenant && config_read_words(config, member, &tenant->reset, err);
}

#define TEXT "\"type\": \"string\""
#define SWITCH "\"type\": [\"boolean\", \"string\"]"

const struct host_key tenant_keys[] = {
    {{"tenant", "The URL of the vendor's sandbox, to which this host's calls are really sent", TEXT},
     read_setting},
    {{"only", "Send only reads to the tenant, and keep writes in the sink", "\"enum\": [\"reads\"]"},
     read_setting},
    {{"key_in", "Where the tenant's key goes: bearer, basic, header NAME or query NAME", TEXT}, read_setting},
    {{"reset", "A command that resets the tenant before each case. No shell reads it",
      "\"type\": [\"array\", \"string\"]"},
     read_reset},
    {{"reset_timeout", "How long that command may take; 60s by default",
      "\"type\": [\"number\", \"string\"]"},
     read_setting},
    {{"allow_plain_http", "Allow a tenant without TLS that is not on loopback", SWITCH}, read_setting},
    {{TENANT_ALLOW_WRITES, "Execute the candidate's writes on a host that production calls", SWITCH},
     read_setting},
    {{TENANT_ALLOW_READS, "Let watch send the candidate's reads to a host that production calls", SWITCH},
     read_setting},
};
