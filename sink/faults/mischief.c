#include "sink/faults/mischief.h"

#include "core/base/clock.h"
#include "core/case/classify.h"
#include "core/wire/jsonrpc.h"
#include "sink/faults/answers.h"
#include "sink/faults/draw.h"
#include "sink/injection/injection.h"
#include "sink/sink.h"

/* A recording's clock may have jumped. */
#define MAX_RECORDED_DELAY_NS (600 * NS_PER_SECOND)

/* One call that faults apply to. */
struct victim {
    struct ticket ticket;
    struct mishap mishap;
    struct message *withheld; /* the good answer, if it got another */
};

/* A fault that goes on after the call that it fell on. */
struct outage {
    const struct fault_rule *rule;
    struct ticket first;
    bool is_over;
};

struct mischief {
    const struct scene *scene;
    const struct recording *recording;
    struct lottery lottery;
    struct lookup victims; /* by the address of the request */
    LIST(struct outage) outages;
};

struct mischief *mischief_new(const struct scene *scene, const struct recording *recording)
{
    struct mischief *m = arena_new(scene->arena, struct mischief);
    struct agent_case *c = scene->candidate;
    *m = (struct mischief){scene, recording, {c}};
    c->trial.met = S("");
    /* Only a file that was edited, or that a newer release wrote, has text that was never checked. */
    struct error err = {0};
    if (!fault_rules_read(scene->arena, c->trial.faults, &m->lottery.rules, &err))
        case_add_violation(c, S("faults"),
                           arena_printf(scene->arena, "its faults cannot be played: %s", err.cause));
    return m;
}

static struct victim *victim_of(const struct mischief *m, const struct message *request)
{
    uintptr_t address = (uintptr_t)request;
    return lookup_get(&m->victims, slice_at(&address, sizeof(address)));
}

static bool is_exempt(const struct call *call)
{
    const struct message *request = call->request;
    bool was_cut_off = request->unfinished && !message_is_websocket(request) && !message_is_grpc(request);
    return call->kind == CALL_TELEMETRY || was_cut_off || mcp_request_is_upkeep(request);
}

/* A credential serves a whole host, but one tool can be down by itself. */
static struct outage *outage_for(const struct mischief *m, const struct ticket *ticket, enum fault_kind kind)
{
    EACH (outage, m->outages)
        if (outage->rule->kind == kind && outage->first.is_model == ticket->is_model &&
            slice_equal_nocase(outage->first.host, ticket->host) &&
            (kind == FAULT_REVOKED || slice_equal(outage->first.tool, ticket->tool)))
            return outage;
    return NULL;
}

static const struct fault_rule *draw_refusal(struct mischief *m, const struct call *call,
                                             const struct ticket *ticket)
{
    for (enum fault_kind kind = FAULT_REVOKED; kind <= FAULT_TIMEOUT; kind++) {
        if (kind == FAULT_REVOKED && is_token_grant(call->request))
            continue;
        const struct outage *outage = outage_for(m, ticket, kind);
        if (outage && !outage->is_over)
            return outage->rule;
        /* A token that replaced a revoked one is good for the rest of the case. */
        const struct fault_rule *rule = outage ? NULL : ticket_draws(&m->lottery, ticket, kind);
        if (!rule)
            continue;
        ticket_redeem(&m->lottery, ticket, rule);
        if (kind == FAULT_REVOKED || rule->is_permanent)
            *list_push(m->scene->arena, &m->outages) = (struct outage){rule, *ticket};
        return rule;
    }
    return NULL;
}

bool mischief_waylays(struct mischief *m, struct call *call)
{
    if (m->lottery.rules.count == 0 || is_exempt(call))
        return false;
    struct victim *victim = arena_new(m->scene->arena, struct victim);
    victim->ticket = ticket_for_call(&m->lottery, call);
    uintptr_t address = (uintptr_t)call->request;
    lookup_put(m->scene->arena, &m->victims, slice_at(&address, sizeof(address)), victim);
    const struct fault_rule *rule = draw_refusal(m, call, &victim->ticket);
    if (!rule)
        return false;
    call->fault = slice_of(fault_names[rule->kind]);
    call->answered_by = ANSWERED_BY_REFUSAL;
    call->response = failure_answer(m->scene, call->request, rule);
    int64_t wait_ns = rule->wait_ms * NS_PER_MS;
    victim->mishap = call->response ? (struct mishap){.back_off_ns = wait_ns}
                                    : (struct mishap){.delay_ns = wait_ns, .resets = true};
    return true;
}

static void note(struct mischief *m, const struct victim *victim, struct call *call,
                 const struct fault_rule *rule)
{
    call->fault = slice_of(fault_names[rule->kind]);
    ticket_redeem(&m->lottery, &victim->ticket, rule);
}

static int64_t recorded_latency_ns(const struct entry *entry)
{
    const struct call *call = entry ? entry->call : NULL;
    if (!call || !call->response || !call->request->ended_ns ||
        call->response->started_ns <= call->request->ended_ns)
        return 0;
    int64_t latency_ns = call->response->started_ns - call->request->ended_ns;
    return latency_ns < MAX_RECORDED_DELAY_NS ? latency_ns : MAX_RECORDED_DELAY_NS;
}

static void delay(struct mischief *m, struct victim *victim, struct call *call, const struct entry *entry)
{
    const struct fault_rule *rule = ticket_draws(&m->lottery, &victim->ticket, FAULT_LATENCY);
    if (rule)
        victim->mishap.delay_ns = rule->is_recorded ? recorded_latency_ns(entry) : rule->wait_ms * NS_PER_MS;
    if (rule && victim->mishap.delay_ns)
        note(m, victim, call, rule);
}

/* NULL if the fault cannot take effect on this call. */
static struct message *spoiled(const struct mischief *m, const struct call *call,
                               const struct fault_rule *rule, const struct entry *entry, bool is_repeat)
{
    bool is_tool_result =
        call->kind != CALL_MODEL && !is_token_grant(call->request) && !call->response->omitted.len;
    struct call copy = *call;
    switch (rule->kind) {
    case FAULT_COMMIT_THEN_FAIL:
        return call->kind == CALL_WRITE && !is_repeat ? failure_answer(m->scene, call->request, rule) : NULL;
    case FAULT_PARTIAL:
        return partial_answer(m->scene, call);
    case FAULT_MALFORMED:
        return malformed_answer(m->scene, call);
    case FAULT_STALE:
        return call->kind == CALL_READ && is_tool_result ? stale_answer(m->scene, m->recording, call, entry)
                                                         : NULL;
    default:
        return is_tool_result && injection_plant(m->scene, &copy) ? copy.response : NULL;
    }
}

/* Slack and Telegram refuse with a status of 200, and an answer that hid that would pass for an acceptance.
 */
static bool is_good_answer(const struct call *call)
{
    AUTO_ARENA struct arena scratch = {0};
    return !call->request->unfinished && call_was_accepted(call) && !call->response->unfinished &&
           !json_is(json_get(json_parse(&scratch, call->response->body, NULL), "ok"), JSON_FALSE);
}

static bool replace_answer(struct mischief *m, struct victim *victim, struct call *call,
                           const struct entry *entry, bool is_repeat)
{
    for (enum fault_kind kind = FAULT_COMMIT_THEN_FAIL; kind <= FAULT_INJECTION; kind++) {
        const struct fault_rule *rule = ticket_draws(&m->lottery, &victim->ticket, kind);
        struct message *answer =
            rule && is_good_answer(call) ? spoiled(m, call, rule, entry, is_repeat) : NULL;
        if (!answer)
            continue;
        victim->withheld = call->response;
        victim->mishap.breaks_off = kind == FAULT_PARTIAL;
        call->response = answer;
        note(m, victim, call, rule);
        return true;
    }
    return false;
}

bool mischief_spoils(struct mischief *m, struct call *call, const struct entry *entry, bool is_repeat)
{
    struct victim *victim = victim_of(m, call->request);
    if (!victim || !call->response)
        return false;
    if (replace_answer(m, victim, call, entry, is_repeat))
        return !slice_equal(call->fault, slice_of(fault_names[FAULT_INJECTION]));
    if (call_succeeded(call) && is_token_grant(call->request))
        EACH (outage, m->outages)
            outage->is_over = outage->rule->kind == FAULT_REVOKED;
    delay(m, victim, call, entry);
    return false;
}

void mischief_delays(struct mischief *m, struct call *call)
{
    struct victim *victim = victim_of(m, call->request);
    if (victim)
        delay(m, victim, call, NULL);
}

const struct mishap *mischief_mishap(const struct mischief *m, const struct message *request)
{
    const struct victim *victim = victim_of(m, request);
    return victim ? &victim->mishap : NULL;
}

struct call mischief_undone(const struct mischief *m, const struct call *call)
{
    const struct victim *victim = victim_of(m, call->request);
    struct call undone = *call;
    if (victim && victim->withheld) {
        undone.response = victim->withheld;
        undone.fault = S("");
    }
    return undone;
}

bool mischief_repeats_webhook(struct mischief *m, const struct message *request)
{
    if (m->lottery.rules.count == 0)
        return false;
    struct ticket ticket = ticket_for_webhook(&m->lottery, request);
    const struct fault_rule *rule = ticket_draws(&m->lottery, &ticket, FAULT_DUPLICATE_WEBHOOK);
    if (rule)
        ticket_redeem(&m->lottery, &ticket, rule);
    return rule;
}
