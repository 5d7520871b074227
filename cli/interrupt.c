#include "cli/interrupt.h"

#include "core/base/clock.h"

#include <signal.h>
#include <stdatomic.h>

/* `timeout` and `sudo` signal both a process and its group, so that one stop arrives twice. */
#define ECHO_NS (50 * NS_PER_MS)

static atomic_int seen;
static _Atomic int64_t last_ns;
static void (*_Atomic callback)(void);

static void on_signal(int number)
{
    int64_t now_ns = clock_monotonic_ns();
    if (now_ns - atomic_exchange(&last_ns, now_ns) < ECHO_NS)
        return;
    if (++seen > 2) {
        signal(number, SIG_DFL);
        raise(number);
    }
    if (callback)
        callback();
}

void interrupts_catch(void (*on_interrupt)(void))
{
    callback = on_interrupt;
    struct sigaction count = {.sa_handler = on_signal, .sa_flags = on_interrupt ? 0 : SA_RESTART};
    sigaction(SIGINT, &count, NULL);
    sigaction(SIGTERM, &count, NULL);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_DFL)
        sigaction(SIGHUP, &count, NULL);
}

int interrupts_seen(void)
{
    return seen;
}
