#include "cli/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int seen;

static void on_interrupt(int number)
{
    if (++seen > 2) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void interrupts_catch(void)
{
    struct sigaction count = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &count, NULL);
    sigaction(SIGTERM, &count, NULL);
}

int interrupts_seen(void)
{
    return seen;
}
