#include "report/scoring/coverage.h"

#include "core/base/json.h"
#include "report/scoring/play.h"

/* The counters of capture and watch for whole cases that were seen and never played. */
#define SHED_COUNTERS \
    "case_shed case_too_large cases_shed cases_lost_in_queue cases_abandoned cases_not_stored " \
    "cases_too_large"
/* Accounts of these stages list no `losses`, so the counters that mean one are named here. */
#define LOSS_COUNTERS \
    SHED_COUNTERS " actions_outside_cases refused_outside_cases calls_without_turn cases_without_turns"

static void add_host(struct arena *arena, struct coverage_sums *sums, const struct call *call)
{
    switch (call->answered_by) {
    case ANSWERED_BY_STAND_IN:
        tally_add(arena, &sums->stood_in, call->request->host, 1);
        break;
    case ANSWERED_BY_STATE: /* it may only echo what a stand-in accepted */
    case ANSWERED_BY_REFUSAL:
        break;
    default:
        if (call->fault.len == 0)
            tally_add(arena, &sums->observed, call->request->host, 1);
    }
}

void coverage_add_case(struct arena *arena, struct coverage_sums *sums, const struct agent_case *c)
{
    EACH (turn, c->turns) {
        EACH (call, turn->calls) {
            if (call->fault.len)
                tally_add(arena, &sums->coverage.faults, call->fault, 1);
            if (call->kind == CALL_TELEMETRY)
                continue;
            if (call->answered_by != ANSWERED_BY_PRODUCTION)
                tally_add(arena, &sums->coverage.answerers, slice_of(answerer_names[call->answered_by]), 1);
            add_host(arena, sums, call);
        }
    }
}

static uint64_t count_in(const struct json *value)
{
    int64_t count = 0;
    return json_to_int(value, &count) && count > 0 ? (uint64_t)count : 0;
}

static bool is_repeated(struct arena *arena, struct coverage_sums *sums, struct slice record)
{
    uint64_t hash = hash_bytes(slice_trim(record));
    struct slice key = slice_at(&hash, sizeof(hash));
    if (map_get(&sums->accounts, key))
        return true;
    map_put(&sums->accounts, arena_copy(arena, key), sums);
    return false;
}

void coverage_add_account(struct arena *arena, struct coverage_sums *sums, struct slice record)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *account = json_parse(&scratch, record, NULL);
    /* Every replay of one fixture repeats the account of its capture. */
    if ((json_get(account, "period") ||
         slice_is_one_of(json_text(&scratch, json_get(account, "stage")), "capture redact")) &&
        is_repeated(arena, sums, record))
        return;
    tally_list losses = {0};
    EACH_JSON (loss, json_get(account, "losses"))
        tally_add(&scratch, &losses, json_text(&scratch, json_get(loss, "name")),
                  count_in(json_get(loss, "count")));
    EACH_JSON (counter, json_get(account, "counters"))
        if (slice_is_one_of(counter->key, LOSS_COUNTERS) && !tally_of(losses, counter->key))
            tally_add(&scratch, &losses, counter->key, count_in(counter));
    EACH (loss, losses) {
        if (loss->count)
            tally_add(arena, &sums->coverage.losses, loss->name, loss->count);
        uint64_t *shed = &sums->coverage.cases_shed;
        if (slice_is_one_of(loss->name, SHED_COUNTERS) && __builtin_add_overflow(*shed, loss->count, shed))
            *shed = UINT64_MAX;
    }
    EACH_JSON (row, json_get(account, "unread")) {
        struct slice server = json_text(&scratch, json_get(row, "server"));
        struct slice protocol = json_text(&scratch, json_get(row, "protocol"));
        tally_add(arena, &sums->unread,
                  arena_printf(&scratch, "%.*s (%.*s, not read)", FMT(server), FMT(protocol)),
                  count_in(json_get(row, "connections")));
    }
}

struct coverage coverage_finish(struct arena *arena, struct coverage_sums *sums, slice_list fault_names)
{
    struct coverage c = sums->coverage;
    tally_sort(c.faults);
    tally_sort(c.answerers);
    tally_sort(c.losses);
    tally_sort(sums->unread);
    tally_sort(sums->stood_in);
    EACH (name, fault_names)
        if (!tally_of(c.faults, *name))
            *list_push(arena, &c.unmet_faults) = *name;
    EACH (server, sums->unread)
        *list_push(arena, &c.unobserved_dependencies) = server->name;
    EACH (host, sums->stood_in)
        if (!tally_of(sums->observed, host->name) || slice_equal(host->name, S(OTHERS)))
            *list_push(arena, &c.unobserved_dependencies) =
                arena_printf(arena, "%.*s (only stand-ins answered)", FMT(host->name));
    return c;
}

void coverage_free(struct coverage_sums *sums)
{
    map_free(&sums->accounts);
}
