#include "capture/steady.h"

#include <pthread.h>

/* No delay on the way to us explains a stamp that is wrong by more. */
#define BEYOND_DOUBT_NS (10 * NS_PER_SECOND)

static int64_t origin_ns;

static void set_origin(void)
{
    origin_ns = clock_wall_ns() - clock_monotonic_ns();
}

static int64_t origin(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_origin);
    return origin_ns;
}

int64_t steady_now_ns(void)
{
    return origin() + clock_monotonic_ns();
}

int64_t steady_as_monotonic(int64_t steady_ns)
{
    return steady_ns - origin();
}

/* How far a time lies outside the span in which the next stamp can have been made. */
static int64_t error_of(const struct steady_clock *clock, int64_t time_ns, int64_t now_ns)
{
    return time_ns > now_ns ? time_ns - now_ns : time_ns < clock->latest_ns ? clock->latest_ns - time_ns : 0;
}

/* The stamps decide when the offset changes, since those from before a jump may still be waiting. */
void steady_reconsider(struct steady_clock *clock, int64_t stamp_ns, int64_t now_ns, int64_t wall_ns)
{
    int64_t error_ns = error_of(clock, stamp_ns - clock->offset_ns, now_ns), offset_ns = wall_ns - now_ns;
    if (error_ns <= STEADY_SLACK_NS)
        return;
    bool wall_explains_it = llabs(offset_ns - clock->offset_ns) > STEADY_SLACK_NS &&
                            error_of(clock, stamp_ns - offset_ns, now_ns) <= STEADY_SLACK_NS;
    if (!wall_explains_it && error_ns < BEYOND_DOUBT_NS)
        return;
    if (!wall_explains_it) /* it has been set again since */
        offset_ns = stamp_ns - now_ns;
    clock->jumps++;
    clock->last_jump_ns = offset_ns - clock->offset_ns;
    clock->offset_ns = offset_ns;
}

/* It is believed only at the next lull: we may have been held up between looking and reading the time. */
void steady_note_idle(struct steady_clock *clock, int64_t until_ns)
{
    if (clock->idle_ns > clock->latest_ns)
        clock->latest_ns = clock->idle_ns;
    clock->idle_ns = until_ns;
}

static void shift(struct message *m, int64_t by_ns)
{
    if (m && m->started_ns)
        m->started_ns += by_ns;
    if (m && m->ended_ns)
        m->ended_ns += by_ns;
}

void steady_restore_times(const struct steady_clock *clock, struct agent_case *c)
{
    if (!clock->offset_ns)
        return;
    EACH (turn, c->turns) {
        shift(turn->request, clock->offset_ns);
        shift(turn->response, clock->offset_ns);
        EACH (call, turn->calls) {
            shift(call->request, clock->offset_ns);
            shift(call->response, clock->offset_ns);
        }
    }
}
