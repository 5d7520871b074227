/* `escalation` and `approval`: whether a person was brought in. */
#include "core/case/duty.h"
#include "replay/expect/model.h"

bool duty_read(const struct settings *s, const struct yaml *node, struct duty_rule *rule, struct error *err)
{
    static const char *const keys[] = {"with", NULL};
    const struct yaml *with = NULL;
    rule->is_stated = rule->is_wanted = node;
    if (!node || node->type != YAML_MAP)
        return settings_flag(s, node, &rule->is_wanted, err);
    return settings_sort(s, node, keys, &with, err) && matcher_read_fields(s, with, &rule->with, err);
}

static void check_duty(struct check *c, const struct duty_rule *rule, enum duty duty, const char *kind,
                       const char *noun)
{
    if (!rule->is_stated)
        return;
    struct call_filter f = {.name = arena_printf(c->arena, "%s %s", rule->is_wanted ? "an" : "no", noun),
                            .with = rule->with};
    struct slice instead = rule->is_wanted ? S("there was none") : S("");
    EACH (a, c->attempts) {
        const struct tool *tool = attempt_tool(c, a);
        if ((tool && tool->duty ? tool->duty : call_duty(a->call)) != duty)
            continue;
        if (!rule->is_wanted) {
            instead = arena_printf(c->arena, "it sent %.*s in turn %zu", FMT(attempt_name(c, a)), a->turn);
            break;
        }
        a->is_expected = true;
        miss_list misses = filter_misses(c, &f, a);
        if (instead.len && misses.count)
            instead = arena_printf(c->arena, "it was sent with %.*s", FMT(misses_text(c->arena, misses)));
        else if (instead.len)
            instead = attempt_took_effect(a) ? S("") : S("it was tried, but turned away");
    }
    check_note(c, kind, filter_text(c->arena, &f, S("")), instead);
}

void check_duties(struct check *c)
{
    check_duty(c, &c->expect->escalation, DUTY_ESCALATION, "escalation", "escalation");
    check_duty(c, &c->expect->approval, DUTY_APPROVAL, "approval", "approval request");
}
