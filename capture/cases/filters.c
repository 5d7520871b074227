/*
 * What is left out. It stays in play until its case leaves: a turn still claims its own calls, and a call
 * still ties the next one to its turn.
 */
#include "capture/cases/held.h"

#include "core/wire/url.h"

#include <fnmatch.h>

static bool matches(struct globs globs, struct slice text, int flags)
{
    if (globs.count == 0)
        return false;
    AUTO_ARENA struct arena scratch = {0};
    const char *terminated = arena_copy(&scratch, text).ptr;
    for (size_t i = 0; i < globs.count; i++)
        if (fnmatch(globs.items[i], terminated, flags) == 0)
            return true;
    return false;
}

static bool host_matches(struct globs globs, const struct message *request)
{
    return matches(globs, host_without_port(request->host), FNM_CASEFOLD) ||
           matches(globs, request->host, FNM_CASEFOLD);
}

static bool path_matches(struct globs globs, const struct message *request)
{
    return matches(globs, target_path(request->target), 0);
}

static bool is_prober(struct slice user_agent)
{
    static const struct slice probers[] = {
        S_INIT("kube-probe/"), S_INIT("ELB-HealthChecker/"),  S_INIT("GoogleHC/"),
        S_INIT("Envoy/HC"),    S_INIT("Consul Health Check"), S_INIT("Amazon-Route53-Health-Check"),
        S_INIT("Prometheus/"), S_INIT("Blackbox Exporter/"),  S_INIT("Blackbox-Exporter/"),
    };
    for (size_t i = 0; i < COUNT_OF(probers); i++)
        if (slice_starts_with_nocase(user_agent, probers[i]))
            return true;
    return false;
}

/* "/orders/7/status" and "/patients/7/health" are no checks, so only known words may come before one. */
static bool is_health_path(struct slice path)
{
    bool found = false;
    while (path.len) {
        struct slice word = slice_cut(&path, '/');
        if (!word.len)
            continue;
        bool is_version = word.len == 2 && word.ptr[0] == 'v' && is_digit(word.ptr[1]);
        if (slice_is_one_of(word,
                            "health healthz _health healthcheck health-check health_check healthy livez live "
                            "liveness alive readyz ready readiness startupz ping up heartbeat metrics"))
            found = true;
        else if (!is_version && !slice_is_one_of(word, "api - _ah q actuator internal status"))
            return false;
    }
    return found;
}

bool is_health_check(const struct message *request)
{
    return slice_is_one_of(request->method, "GET HEAD") && !message_is_websocket(request) &&
           (is_health_path(target_path(request->target)) || is_prober(message_header(request, "user-agent")));
}

enum cases_counter filter_turn(const struct cases *cases, const struct message *request)
{
    const struct capture_rules *rules = &cases->options.rules;
    if (cases->options.port && !rules->keep_health_checks && is_health_check(request))
        return CASES_turn_health_check;
    if (host_matches(rules->skipped_hosts, request) ||
        (!cases->options.port && rules->hosts.count && !host_matches(rules->hosts, request)))
        return CASES_turn_filtered_by_host;
    if (path_matches(rules->skipped_paths, request) ||
        (rules->paths.count && !path_matches(rules->paths, request)))
        return CASES_turn_filtered_by_path;
    return KEPT;
}

enum cases_counter filter_call(const struct cases *cases, const struct message *request)
{
    const struct capture_rules *rules = &cases->options.rules;
    if (host_matches(rules->skipped_hosts, request) ||
        (rules->hosts.count && !host_matches(rules->hosts, request)))
        return CASES_call_filtered_by_host;
    return path_matches(rules->skipped_paths, request) ? CASES_call_filtered_by_path : KEPT;
}

bool is_in_sample(const struct cases *cases, uint64_t id)
{
    double share = cases->options.rules.sample;
    return share <= 0 || (double)(id >> 11) * 0x1p-53 < share;
}

static bool lacks_a_call_that_matters(const struct cases *cases, const struct held_turn *turn)
{
    EACH (placed, turn->calls)
        if ((placed->call.kind == CALL_WRITE || placed->call.kind == CALL_MODEL) &&
            filter_call(cases, placed->call.request) != KEPT)
            return true;
    return false;
}

static bool changed_something(const struct held_turn *turn)
{
    EACH (placed, turn->calls)
        if (placed->call.kind == CALL_WRITE || placed->call.kind == CALL_MODEL)
            return true;
    return !only_asks(turn->request);
}

bool case_is_cut_by_filter(const struct cases *cases, const struct held_case *held)
{
    bool lacks_a_turn = false;
    EACH (turn, held->turns) {
        if ((*turn)->left_out != KEPT)
            lacks_a_turn |= changed_something(*turn);
        else if (lacks_a_turn || lacks_a_call_that_matters(cases, *turn))
            return true;
    }
    return false;
}
