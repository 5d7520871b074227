#include "cli/monitor.h"

bool monitor_open(const struct command *command UNUSED, const struct invocation *call UNUSED,
                  struct error *err UNUSED)
{
    return true;
}
void monitor_close(void)
{
}
void monitor_serve(void)
{
}
void monitor_log_losses(void)
{
}
bool monitor_is_wanted(void)
{
    return false;
}
void monitor_count(const char *stage UNUSED, struct counters counters UNUSED)
{
}
void monitor_gauge(const char *name UNUSED, const char *help UNUSED, double value UNUSED)
{
}
void monitor_trouble(const char *name UNUSED, const struct error *trouble UNUSED)
{
}
void monitor_beat(const char *name UNUSED)
{
}
void monitor_beat_ended(const char *name UNUSED)
{
}
