/* Test tenants: a vendor's sandbox, to which understudy itself sends the calls for one host. */
#pragma once

#include "core/base/error.h"
#include "core/case/case.h"
#include "sink/sink.h"

#include <stdatomic.h>

#define TENANT_ALLOW_WRITES "allow_writes_to_a_host_that_production_calls"
#define TENANT_ALLOW_READS "allow_reads_from_production_under_watch"

enum key_place { KEY_AS_SENT, KEY_AS_BEARER, KEY_AS_BASIC, KEY_IN_HEADER, KEY_IN_QUERY };

/* Threads share it once it is open. */
struct tenant {
    /* From the configuration. */
    const char *url;
    bool tls;
    struct slice authority, base; /* of the URL; `base` is its path, with no slash at the end */
    const char *key_env;          /* or NULL */
    enum key_place key_place;
    struct slice key_name; /* of the header or the query parameter */
    bool only_reads, allows_plain_http, allows_production_writes, allows_watched_reads;
    char *const *reset; /* a command, or NULL */
    int64_t reset_timeout_ns;
    /* From tenants_open(). */
    struct slice key;
    bool may_be_production;
    /* From the run. */
    atomic_bool production_calls_it;
    _Atomic(const char *) problem; /* the last reason for which a call got no answer */
};

/* Fills the first four fields. False unless it is a plain http or https URL. Borrows `url`. */
MUST_CHECK bool tenant_set_url(struct tenant *tenant, const char *url);

struct tenant_use {
    size_t jobs;
    bool is_beside_production; /* under `watch` */
};

/* Checks the settings of each tenant and reads its key. */
MUST_CHECK bool tenants_open(const struct world *world, struct tenant_use use, struct error *err);
/* Whether any tenant is only allowed as long as production has not called it. */
bool tenants_depend_on_production(const struct world *world);
/* Notes which tenants production called in this case. Any thread may call it, also before they are open. */
void tenants_notice(const struct world *world, const struct agent_case *recorded);
/* Fails if one has turned out to be production's, and the configuration does not allow that. */
MUST_CHECK bool tenants_check(const struct world *world, struct error *err);
/* Runs each reset command. `wait` is called until that has ended, should take a moment, and may give up. */
MUST_CHECK bool tenants_reset(const struct world *world, bool (*wait)(void *user), void *user,
                              struct error *err);

static inline bool tenant_is_barred(const struct tenant *tenant)
{
    return tenant->production_calls_it && !tenant->may_be_production;
}
