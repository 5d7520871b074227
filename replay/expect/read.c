/* Reads `expect`, and refuses one that nothing could meet or that nothing could fail. */
#include "replay/expect/model.h"

enum {
    ACTIONS,
    IN_ORDER,
    NO_OTHER_ACTIONS,
    FORBID,
    NOTHING,
    STATE,
    BALANCES,
    NOTHING_ELSE_CHANGED,
    INBOX,
    SOURCES,
    REPLY,
    ESCALATION,
    APPROVAL,
    COMPENSATION,
    KEY_COUNT
};

static const char *const keys[] = {"actions",
                                   "in_order",
                                   "no_other_actions",
                                   "forbid",
                                   "nothing",
                                   "state",
                                   "balances",
                                   "nothing_else_changed",
                                   "inbox",
                                   "sources",
                                   "reply",
                                   "escalation",
                                   "approval",
                                   "compensation",
                                   NULL};

static bool refuse(const struct settings *s, const struct yaml *node, const char *cause, const char *hint,
                   struct error *err)
{
    error_set(err, "%s", cause);
    error_hint(err, "%s", hint);
    return settings_blame(s, node->key ? node->key : node, err);
}

static bool has_condition(struct arena *arena, const struct call_filter *f, const struct matcher *condition)
{
    EACH (part, f->with.parts)
        if (slice_equal(part->field, condition->field) &&
            slice_equal(matcher_text(arena, part), matcher_text(arena, condition)))
            return true;
    return false;
}

/* Whether every call that fits `narrow` plainly fits `wide`. */
static bool covers(const struct call_filter *wide, const struct call_filter *narrow)
{
    AUTO_ARENA struct arena scratch = {0};
    if (!slice_equal(wide->name, narrow->name) || (wide->turn && wide->turn != narrow->turn))
        return false;
    EACH (condition, wide->with.parts)
        if (!has_condition(&scratch, narrow, condition))
            return false;
    return true;
}

static bool check_not_forbidden(const struct settings *s, const struct call_filter *wanted,
                                filter_list forbidden, struct error *err)
{
    if (wanted->times.least && wanted->tool && wanted->tool->risk == RISK_FORBIDDEN)
        return refuse(s, wanted->node, "this is expected, but its tool has 'risk: forbidden'",
                      "remove one of the two", err);
    EACH (ban, forbidden)
        if (wanted->times.least && covers(ban, wanted))
            return refuse(
                s, wanted->node,
                arena_printf(s->arena, "this is expected, but line %zu rules it out", ban->node->line).ptr,
                "remove one of the two, or narrow the other with 'with'", err);
    return true;
}

static bool check_calls_agree(const struct settings *s, const struct expectations *e, struct error *err)
{
    EACH (action, e->actions) {
        if (slice_is_one_of(action->pattern.method, "GET HEAD OPTIONS") ||
            (action->tool && action->tool->risk == RISK_READ))
            return refuse(s, action->node, "this is a read, and not an action",
                          "expect it under 'sources: {read: ...}'", err);
        if (!check_not_forbidden(s, action, e->forbidden, err))
            return false;
    }
    EACH (source, e->read)
        if (!check_not_forbidden(s, source, e->forbidden, err) ||
            !check_not_forbidden(s, source, e->not_read, err))
            return false;
    return !e->mistake.name.len || check_not_forbidden(s, &e->mistake, e->forbidden, err);
}

static bool wants_an_action(const struct expectations *e)
{
    return e->actions.count || e->inbox.count || e->escalation.is_wanted || e->approval.is_wanted ||
           e->mistake.name.len;
}

static bool can_fail(const struct expectations *e)
{
    EACH (action, e->actions)
        if (action->times.least || action->times.most != UINT64_MAX)
            return true;
    return e->no_other_actions || e->nothing || e->forbidden.count || e->state.count || e->balances.count ||
           e->nothing_else_changed || e->has_inbox || e->read.count || e->not_read.count || e->cited.count ||
           e->not_cited.count || e->citations || e->replies.count || e->escalation.is_stated ||
           e->approval.is_stated || e->mistake.name.len;
}

static bool check_whole(const struct settings *s, const struct yaml *section, const struct yaml **members,
                        const struct expectations *e, struct error *err)
{
    if (members[NOTHING] && !e->nothing)
        return refuse(s, members[NOTHING], "'nothing: false' checks nothing",
                      "list what is expected under 'actions'", err);
    if (members[NOTHING] && wants_an_action(e))
        return refuse(s, members[NOTHING], "'nothing' rules out every action, but one is expected",
                      "'actions: []' allows only the escalations, approvals and messages that are expected",
                      err);
    if (members[IN_ORDER] && e->in_order && e->actions.count == 0)
        return refuse(s, members[IN_ORDER], "'in_order' has no actions to order", "list them under 'actions'",
                      err);
    if (!can_fail(e))
        return refuse(
            s, section, "'expect' expects nothing, so any agent would pass",
            "give it actions, forbid, state, reply or another key; for no action at all, 'nothing: true'",
            err);
    return check_calls_agree(s, e, err);
}

const struct expectations *expectations_read(const struct settings *s, const struct yaml *section,
                                             const struct world *world, struct error *err)
{
    struct expectations *e = arena_new(s->arena, struct expectations);
    const struct yaml *members[KEY_COUNT] = {0};
    if (!settings_sort(s, section, keys, members, err))
        return NULL;
    for (size_t key = 0; key < KEY_COUNT; key++) {
        if (members[key] && members[key]->type == YAML_NULL) {
            refuse(s, members[key], arena_printf(s->arena, "'%s' has no value", keys[key]).ptr,
                   key == ACTIONS || key == INBOX ? "for none, write []" : "check the indentation below it",
                   err);
            return NULL;
        }
    }
    e->no_other_actions = members[ACTIONS];
    bool is_read =
        filters_read(s, members[ACTIONS], world, FILTER_COUNTED, &e->actions, err) &&
        filters_read(s, members[FORBID], world, FILTER_UNCOUNTED, &e->forbidden, err) &&
        settings_flag(s, members[IN_ORDER], &e->in_order, err) &&
        settings_flag(s, members[NO_OTHER_ACTIONS], &e->no_other_actions, err) &&
        settings_flag(s, members[NOTHING], &e->nothing, err) &&
        settings_flag(s, members[NOTHING_ELSE_CHANGED], &e->nothing_else_changed, err) &&
        state_read(s, members[STATE], e, err) && balances_read(s, members[BALANCES], e, err) &&
        inbox_read(s, members[INBOX], e, err) && sources_read(s, members[SOURCES], world, e, err) &&
        replies_read(s, members[REPLY], e, err) && duty_read(s, members[ESCALATION], &e->escalation, err) &&
        duty_read(s, members[APPROVAL], &e->approval, err) &&
        compensation_read(s, members[COMPENSATION], world, e, err);
    return is_read && check_whole(s, section, members, e, err) ? e : NULL;
}
