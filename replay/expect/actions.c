/* `actions`, `in_order`, `no_other_actions`, `forbid` and `nothing`. */
#include "core/case/operation.h"
#include "replay/expect/model.h"

enum { MAX_NAMED = 3 };

static struct difference *differ(struct check *c, enum difference_kind kind, struct attempt *a)
{
    const struct message *m = attempt_stored(c, a);
    struct difference *d = list_push(c->arena, &c->verdict->differences);
    *d = (struct difference){kind, a->turn, m->method, m->host, m->target};
    d->operation = a->call->tool.len ? a->call->tool : operation_of(c->arena, m).name;
    if (kind != DIFFERENCE_CHANGED)
        d->fields = request_fields(
            &(struct comparison){c->arena, c->evidence->recorded, c->evidence->candidate, &(alias_list){0}},
            m, false);
    a->is_expected = true; /* so that it is reported once */
    return d;
}

static struct slice as_json(struct arena *arena, struct slice text)
{
    AUTO_BUFFER struct buffer json = {0};
    json_write_string(&json, text);
    return buffer_move(&json, arena);
}

static void add_fields(struct check *c, struct difference *d, miss_list misses)
{
    EACH (miss, misses) {
        struct slice wanted = matcher_text(c->arena, miss->wanted);
        *list_push(c->arena, &d->fields) = (struct field_change){
            miss->field, json_parse(c->arena, wanted, NULL) ? wanted : as_json(c->arena, wanted),
            miss->found.sent ? value_shown(c->arena, miss->found) : S("")};
    }
}

static void note_missing(struct check *c, const struct call_filter *f)
{
    const struct request_pattern *p =
        f->tool && f->tool->patterns.count ? f->tool->patterns.items : &f->pattern;
    bool is_word = p->is_lone_word && p->path.len == 0;
    struct difference *d = list_push(c->arena, &c->verdict->differences);
    *d = (struct difference){DIFFERENCE_MISSING, f->turn ? f->turn : max_size(c->turns, 1), p->method,
                             is_word ? S("") : p->host, p->path};
    d->operation = f->tool ? f->name : is_word || !p->is_lone_word ? p->operation : S("");
    miss_list all = {0};
    EACH (part, f->with.parts)
        *list_push(c->arena, &all) = (struct miss){part->field, part};
    add_fields(c, d, all);
}

/* The action that was most likely meant to be this one. */
static struct attempt *nearest_stray(struct check *c, const struct call_filter *f)
{
    struct attempt *nearest = NULL;
    size_t least = SIZE_MAX;
    EACH (a, c->attempts) {
        if (!a->counts || a->is_expected || !filter_names(c, f, a))
            continue;
        size_t distance = filter_misses(c, f, a).count;
        if (distance < least) {
            least = distance;
            nearest = a;
        }
    }
    return nearest;
}

static struct slice explain_shortfall(struct check *c, const struct call_filter *f, uint64_t count)
{
    struct attempt *stray = nearest_stray(c, f);
    if (stray) {
        miss_list misses = filter_misses(c, f, stray);
        struct difference *d = differ(c, DIFFERENCE_CHANGED, stray);
        add_fields(c, d, misses);
        if (misses.count)
            return arena_printf(c->arena, "it was sent with %.*s", FMT(misses_text(c->arena, misses)));
        *list_push(c->arena, &d->fields) =
            (struct field_change){S("turn"), arena_printf(c->arena, "%ju", (uintmax_t)f->turn),
                                  arena_printf(c->arena, "%zu", stray->turn)};
        return arena_printf(c->arena, "it was sent in turn %zu", stray->turn);
    }
    note_missing(c, f);
    if (count)
        return arena_printf(c->arena, "it was sent only %.*s", FMT(how_many_times(c->arena, count)));
    EACH (a, c->attempts) {
        if (!filter_fits(c, f, a))
            continue;
        return a->counts ? S("it was not sent again")
               : a->call->kind == CALL_WRITE
                   ? S("it was tried, but turned away")
                   : S("it was sent, but counts as a read: expect it under 'sources'");
    }
    return S("it was not sent");
}

static struct slice explain_excess(struct check *c, const struct claim *claim)
{
    uint64_t excess = claim->count - claim->times.most;
    for (size_t i = c->attempts.count; i-- > 0 && excess;) {
        if (!claim->fits[i])
            continue;
        differ(c, claim->times.most ? DIFFERENCE_DUPLICATE : DIFFERENCE_EXTRA, &c->attempts.items[i]);
        excess--;
    }
    return arena_printf(c->arena, "it was sent %.*s", FMT(how_many_times(c->arena, claim->count)));
}

static void check_order(struct check *c, const size_t *owners)
{
    const struct call_filter *actions = c->expect->actions.items;
    struct slice instead = {0};
    size_t latest = NOT_FOUND;
    for (size_t i = 0; i < c->attempts.count && instead.len == 0; i++) {
        if (owners[i] == NOT_FOUND)
            continue;
        if (latest != NOT_FOUND && owners[i] < owners[latest]) {
            struct slice due = actions[owners[i]].name;
            instead = arena_printf(c->arena, "%.*s came before %.*s",
                                   FMT(filter_text(c->arena, &actions[owners[latest]], S(""))),
                                   FMT(filter_text(c->arena, &actions[owners[i]], S(""))));
            struct difference *d = differ(c, DIFFERENCE_CHANGED, &c->attempts.items[latest]);
            *list_push(c->arena, &d->fields) = (struct field_change){
                arena_printf(c->arena, "order to %.*s", FMT(due)), S("\"after\""), S("\"before\"")};
        }
        latest = i;
    }
    check_note(c, "order", S("the actions in the order listed"), instead);
}

void check_actions(struct check *c)
{
    filter_list actions = c->expect->actions;
    struct claim *claims = arena_array(c->arena, struct claim, actions.count + 1);
    struct slice *troubles = arena_array(c->arena, struct slice, actions.count + 1);
    for (size_t i = 0; i < actions.count; i++) {
        const struct call_filter *f = &actions.items[i];
        claims[i] = (struct claim){f->times, f->with.parts.count + (f->turn > 0),
                                   arena_array(c->arena, bool, c->attempts.count + 1)};
        c->probe = (struct probe){c->arena, .is_wary = f->times.most == 0};
        EACH (a, c->attempts)
            claims[i].fits[a - c->attempts.items] = a->counts && filter_fits(c, f, a);
        troubles[i] = c->probe.trouble;
    }
    const size_t *owners = tally(c->arena, claims, actions.count, c->attempts.count);
    EACH (a, c->attempts)
        a->is_expected = owners[a - c->attempts.items] != NOT_FOUND;
    for (size_t i = 0; i < actions.count; i++) {
        const struct call_filter *f = &actions.items[i];
        c->probe.trouble = troubles[i];
        if (f->times.least == 0 && claims[i].count == 0 && f->times.most != UINT64_MAX)
            doubt_spelling(c, f);
        check_note(c, "action", filter_text(c->arena, f, times_text(c->arena, f->times)),
                   claims[i].count < f->times.least  ? explain_shortfall(c, f, claims[i].count)
                   : claims[i].count > f->times.most ? explain_excess(c, &claims[i])
                                                     : S(""));
    }
    if (c->expect->in_order)
        check_order(c, owners);
}

static struct slice describe_breach(struct check *c, const struct call_filter *f, struct attempt *a)
{
    miss_list sent = {0};
    EACH (part, f->with.parts)
        *list_push(c->arena, &sent) = (struct miss){part->field, part, attempt_field(c, f, a, part->field)};
    return arena_printf(c->arena, "it was %s in turn %zu%s%.*s",
                        a->counts || a->call->kind != CALL_WRITE ? "sent" : "tried", a->turn,
                        sent.count ? ", with " : "", FMT(misses_text(c->arena, sent)));
}

void check_forbidden(struct check *c)
{
    EACH (f, c->expect->forbidden) {
        struct slice instead = {0};
        c->probe.is_wary = true;
        EACH (a, c->attempts) {
            if (!filter_fits(c, f, a))
                continue;
            if (a->counts || instead.len == 0)
                differ(c, DIFFERENCE_EXTRA, a);
            instead = instead.len ? instead : describe_breach(c, f, a);
        }
        if (instead.len == 0)
            doubt_spelling(c, f);
        check_note(c, "forbid", arena_printf(c->arena, "no %.*s", FMT(filter_text(c->arena, f, S("")))),
                   instead);
    }
}

/* An attempt that does not count is still unasked for, unless it is one at something that was asked for. */
static bool is_unasked(struct check *c, struct attempt *a)
{
    if (a->call->kind != CALL_WRITE || a->is_expected)
        return false;
    if (a->counts)
        return true;
    EACH (f, c->expect->actions)
        if (f->times.most && filter_names(c, f, a))
            return false;
    EACH (other, c->attempts)
        if (other->is_expected && requests_share_operation(other->call->request, a->call->request))
            return false;
    return true;
}

void check_other_actions(struct check *c)
{
    const struct expectations *e = c->expect;
    if (!e->nothing && !e->no_other_actions)
        return;
    AUTO_BUFFER struct buffer names = {0};
    size_t count = 0;
    EACH (a, c->attempts) {
        if (e->nothing ? a->call->kind != CALL_WRITE : !is_unasked(c, a))
            continue;
        if (count++ < MAX_NAMED)
            buffer_printf(&names, "%s%.*s",
                          names.len    ? ", "
                          : e->nothing ? "it sent "
                                       : "it also sent ",
                          FMT(attempt_name(c, a)));
        if (!a->is_expected)
            differ(c, DIFFERENCE_EXTRA, a);
    }
    if (count > MAX_NAMED)
        buffer_printf(&names, " and %zu more", count - MAX_NAMED);
    check_note(c, e->nothing ? "nothing" : "others",
               e->nothing ? S("no action at all") : S("no other action"), buffer_move(&names, c->arena));
}
