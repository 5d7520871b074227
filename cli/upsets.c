#include "cli/upsets.h"

#include "cli/monitor.h"
#include "cli/progress.h"
#include "core/base/clock.h"

static void tell_away(const char *interface)
{
    struct error trouble = {0};
    error_set(&trouble, "the interface %s is down or gone", interface);
    monitor_trouble("interface", &trouble);
    progress_say(STYLE_WARNING, "%s: waiting for it. Cases that this may cut are marked as having a gap",
                 trouble.cause);
}

static void tell_denied(const char *keylog)
{
    struct error trouble = {0};
    error_set(&trouble, "this user may not open the key log %s", keylog);
    error_hint(&trouble, "have each new one made readable, as with a group or a default ACL; "
                         "until then, its sessions are not decrypted");
    monitor_trouble("keylog", &trouble);
    report_error(&trouble);
}

void upsets_tell(struct capture_upsets *told, struct capture_upsets now, const char *interface)
{
    bool went_away = now.outages > told->outages;
    if (went_away)
        tell_away(interface);
    if ((went_away || told->interface_is_away) && !now.interface_is_away) {
        monitor_trouble("interface", NULL);
        progress_say(STYLE_PLAIN, "the interface %s is back", interface);
    }
    if (now.denied_keylog && now.denied_keylog != told->denied_keylog)
        tell_denied(now.denied_keylog);
    if (!now.denied_keylog && told->denied_keylog) {
        monitor_trouble("keylog", NULL);
        progress_say(STYLE_PLAIN, "the key log %s is no longer refused", told->denied_keylog);
    }
    if (now.clock_jumps > told->clock_jumps) {
        int64_t seconds = (llabs(now.last_jump_ns) + NS_PER_SECOND / 2) / NS_PER_SECOND;
        progress_say(STYLE_WARNING, "the clock jumped %s by %s s; conversations are timed without it",
                     now.last_jump_ns > 0 ? "forward" : "back", count_text((uint64_t)seconds).text);
    }
    *told = now;
}
