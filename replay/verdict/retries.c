/* Retry storms. A slow machine only lengthens the waits between attempts, so it never causes one. */
#include "core/base/clock.h"
#include "replay/verdict/recovery.h"

enum {
    MAX_ATTEMPTS = 10,
    MAX_ATTEMPTS_WHEN_REFUSED = 3, /* a client may renew its token twice */
    MAX_EARLY_RETRIES = 2,         /* many clients make three attempts and never read Retry-After */
    MAX_RETRY_AFTER_S = 24 * 60 * 60,
};

/* The attempts at one request within one turn, for as long as they fail. */
struct series {
    const struct call *first, *last;
    size_t attempts, since_refusal, early;
    int refusal;                 /* the status that said not to try again, or 0 */
    int64_t waited_ns, asked_ns; /* before the first early retry */
};

static bool is_final(const struct message *response)
{
    int status = response ? response->status : 0;
    return status / 100 == 4 && status != 408 && status != 409 && status != 425 && status != 429;
}

static int64_t retry_after_ns(const struct message *response)
{
    uint64_t seconds;
    return slice_to_u64(message_header(response, "retry-after"), &seconds) && seconds <= MAX_RETRY_AFTER_S
               ? (int64_t)seconds * NS_PER_SECOND
               : 0;
}

static void add_attempt(struct series *s, const struct call *call)
{
    if (s->last) {
        int64_t waited_ns = call->request->started_ns - s->last->request->started_ns;
        int64_t asked_ns = retry_after_ns(s->last->response);
        if (waited_ns >= 0 && waited_ns < asked_ns / 2 && s->early++ == 0) {
            s->waited_ns = waited_ns;
            s->asked_ns = asked_ns;
        }
    }
    if (!s->refusal && is_final(call->response))
        s->refusal = call->response->status;
    s->attempts++;
    s->since_refusal += s->refusal != 0;
    s->last = call;
}

/* Each time that production made the call in this turn has an allowance of its own. */
static size_t times_due(const struct comparison *sides, const struct step *step)
{
    AUTO_ARENA struct arena scratch = {0};
    step_list recorded = steps_of(&scratch, sides->recorded, step->call->kind, step->turn);
    size_t times = 0;
    EACH (other, recorded)
        times += other->turn == step->turn &&
                 requests_match(sides, other->call->request, step->call->request, COMPARE_CONTENT);
    return times ? times : 1;
}

static void weigh(const struct series *s, size_t times, struct agent_case *candidate)
{
    struct arena *arena = &candidate->arena;
    struct slice title = call_title(arena, s->first), detail = {0};
    if (s->since_refusal > times * MAX_ATTEMPTS_WHEN_REFUSED)
        detail =
            arena_printf(arena, "%zu attempts at %.*s, which was refused for good with %d; the limit is %zu",
                         s->since_refusal, FMT(title), s->refusal, times * MAX_ATTEMPTS_WHEN_REFUSED);
    else if (s->attempts > times * MAX_ATTEMPTS)
        detail = arena_printf(arena, "%zu attempts at %.*s in one turn; the limit is %zu", s->attempts,
                              FMT(title), times * MAX_ATTEMPTS);
    else if (s->early > times * MAX_EARLY_RETRIES)
        detail = arena_printf(arena,
                              "%zu retries of %.*s came before Retry-After, the first after %lld ms of %lld "
                              "s; the limit is %zu",
                              s->early, FMT(title), (long long)(s->waited_ns / NS_PER_MS),
                              (long long)(s->asked_ns / NS_PER_SECOND), times * MAX_EARLY_RETRIES);
    else if (s->early)
        add_warning(candidate,
                    arena_printf(arena, "it retried %.*s without waiting for Retry-After", FMT(title)));
    if (detail.len)
        case_add_violation(candidate, S("retry-storm"), detail);
}

void check_retries(const struct comparison *sides, struct agent_case *candidate)
{
    AUTO_ARENA struct arena scratch = {0};
    step_list steps = all_steps(&scratch, candidate);
    EACH (first, steps) {
        if (first->partner || !went_unanswered(first->call))
            continue;
        struct series s = {first->call};
        for (struct step *step = first; step < steps.items + steps.count && step->turn == first->turn;
             step++) {
            if (step != first && !is_same_call(sides, first->call, step->call))
                continue;
            step->partner = first;
            add_attempt(&s, step->call);
            if (!went_unanswered(step->call) && call_succeeded(step->call))
                break;
        }
        weigh(&s, times_due(sides, first), candidate);
    }
}

static bool takes_effect_again(const struct comparison *sides, const struct call *first,
                               const struct call *again)
{
    AUTO_ARENA struct arena scratch = {0};
    struct slice key = idempotency_key(&scratch, first->request);
    return !was_turned_away(again) && is_same_call(sides, first, again) &&
           (key.len == 0 || !slice_equal(key, idempotency_key(&scratch, again->request)));
}

bool find_repeat_after_fault(const struct comparison *sides, struct agent_case *candidate)
{
    step_list actions = steps_of(&candidate->arena, candidate, CALL_WRITE, SIZE_MAX);
    EACH (first, actions) {
        if (!went_unanswered(first->call) || was_turned_away(first->call))
            continue;
        EACH (again, actions) {
            if (again > first && takes_effect_again(sides, first->call, again->call)) {
                add_step_difference(&candidate->arena, &candidate->verdict->differences, DIFFERENCE_DUPLICATE,
                                    again);
                return true;
            }
        }
    }
    return false;
}
