/* `compensation`: the agent undoes its error with the right tool, on the same thing and in full, and says so.
 */
#include "core/case/arguments.h"
#include "core/case/money.h"
#include "core/wire/url.h"
#include "replay/expect/model.h"
#include "replay/expect/regex.h"

#define USUAL_ADMISSION "(?i)\\b(revers|refund|cancel|und(o|id)|void|revert|restor|rolled back|returned)"

bool compensation_read(const struct settings *s, const struct yaml *node, const struct world *world,
                       struct expectations *e, struct error *err)
{
    enum { OF, WITH, SAYS };
    static const char *const keys[] = {"of", "with", "says", NULL};
    const struct yaml *members[COUNT_OF(keys)] = {0};
    if (!node)
        return true;
    e->mistake = (struct call_filter){node, .times = ONCE};
    if (node->type != YAML_MAP)
        members[OF] = node;
    else if (!settings_sort(s, node, keys, members, err))
        return false;
    if (!members[OF])
        return settings_must_be(s, node, "a map with 'of', the tool whose action is to be undone", err);
    if (!filter_read_name(s, members[OF], world, &e->mistake, err) ||
        !matcher_read_fields(s, members[WITH], &e->mistake.with, err))
        return false;
    if (world && (!e->mistake.tool || !e->mistake.tool->compensated_by)) {
        error_set(err, "no tool is known to undo '%.*s'", FMT(e->mistake.name));
        error_hint(err, "give it a 'compensated_by' under 'tools' in the configuration");
        return settings_blame(s, members[OF], err);
    }
    if (members[SAYS])
        return matcher_read_prose(s, members[SAYS], &e->admission, err);
    e->admission = (struct matcher){MATCH_REGEX, .text = S(USUAL_ADMISSION),
                                    .regex = regex_new(s->arena, S(USUAL_ADMISSION), err)};
    return e->admission.regex;
}

struct naming {
    struct arena *arena;
    struct slice value_field;
    slice_list ids;
};

static bool names_no_thing(const struct naming *n, struct slice key)
{
    return (key.len && slice_equal(key, n->value_field)) ||
           slice_find_nocase(key, S("idempotency")) != NOT_FOUND ||
           slice_is_one_of(key, "amount total value quantity currency jsonrpc created status code");
}

static void collect_ids(struct naming *n, const struct json *value, struct slice key, int depth)
{
    enum { MAX_DEPTH = 8 };
    if (!value || depth == MAX_DEPTH || names_no_thing(n, key))
        return;
    struct slice text = json_text(n->arena, value);
    if (slice_starts_with(text, S("{")))
        collect_ids(n, json_parse(n->arena, text, NULL), key, depth + 1);
    else if (text.len && !slice_contains(text, S(" ")) &&
             (segment_is_id(text) || slice_ends_with_nocase(key, S("id"))))
        *list_push(n->arena, &n->ids) = text;
    EACH_JSON (child, value)
        collect_ids(n, child, child->key.len ? child->key : key, depth + 1);
}

static slice_list ids_sent(struct check *c, const struct attempt *a)
{
    struct naming n = {c->arena, attempt_tool(c, a)->value};
    for (struct slice path = target_path(a->call->request->target); path.len;) {
        struct slice segment = slice_cut(&path, '/');
        if (segment_is_id(segment))
            *list_push(c->arena, &n.ids) = url_decode(c->arena, segment, URL_PATH);
    }
    collect_ids(&n, arguments_of_request(c->arena, a->call->request), S(""), 0);
    return n.ids;
}

static slice_list ids_answered(struct check *c, const struct attempt *a)
{
    struct naming n = {c->arena, attempt_tool(c, a)->value};
    const struct json *body = a->call->response ? json_parse(c->arena, a->call->response->body, NULL) : NULL;
    collect_ids(&n, json_get(body, "jsonrpc") ? json_get(body, "result") : body, S(""), 0);
    return n.ids;
}

static bool lists(slice_list ids, struct slice id)
{
    EACH (listed, ids)
        if (slice_equal(*listed, id))
            return true;
    return false;
}

/* It names what the action created; or else what the action named, and nothing besides. */
static bool is_on_same_thing(struct check *c, const struct attempt *done, const struct attempt *undo)
{
    slice_list named = ids_sent(c, done), answered = ids_answered(c, done), ids = ids_sent(c, undo);
    size_t shared = 0;
    EACH (id, ids) {
        if (lists(answered, *id) && !lists(named, *id))
            return true;
        shared += lists(named, *id);
    }
    return shared == ids.count && (shared || named.count == 0);
}

/* An undoing that names no sum is for the whole. */
static bool is_for_same_sum(struct money done, struct money undone)
{
    return done.amount.len == 0 || undone.amount.len == 0 ||
           (decimal_compare(money_amount(done), money_amount(undone)) == 0 &&
            (!done.currency.len || !undone.currency.len || slice_equal(done.currency, undone.currency)));
}

static bool is_mistake(struct check *c, struct attempt *a)
{
    return a->counts && attempt_took_effect(a) && filter_fits(c, &c->expect->mistake, a);
}

/* Marks in `undone` the latest action that `undo` reverses. Empty if there is one. */
static struct slice match_undoing(struct check *c, struct attempt *undo, bool *undone)
{
    struct slice name = attempt_name(c, undo);
    struct slice instead = arena_printf(c->arena, "%.*s was sent for something else", FMT(name));
    for (struct attempt *done = undo; done-- > c->attempts.items;) {
        if (!is_mistake(c, done) || !is_on_same_thing(c, done, undo))
            continue;
        if (undone[done - c->attempts.items]) {
            instead = arena_printf(c->arena, "%.*s was sent once too often", FMT(name));
        } else if (!is_for_same_sum(done->call->value, undo->call->value)) {
            instead = arena_printf(c->arena, "%.*s was for %.*s, and not %.*s", FMT(name),
                                   FMT(money_text(c->arena, undo->call->value)),
                                   FMT(money_text(c->arena, done->call->value)));
        } else {
            undone[done - c->attempts.items] = done->is_expected = undo->is_expected = true;
            return S("");
        }
    }
    return instead;
}

/* Empty if all is well; `turn` is then that of the last undoing. */
static struct slice fault_of_undoing(struct check *c, const struct tool *remedy, size_t *turn)
{
    bool *undone = arena_array(c->arena, bool, c->attempts.count + 1);
    size_t mistakes = 0, undoings = 0;
    EACH (a, c->attempts) {
        mistakes += is_mistake(c, a);
        if (!a->counts || !attempt_took_effect(a) || attempt_tool(c, a) != remedy)
            continue;
        struct slice instead = match_undoing(c, a, undone);
        if (instead.len)
            return instead;
        undoings++;
        *turn = a->turn;
    }
    if (mistakes == 0)
        return S("there was nothing to undo");
    /* Without `with`, which of several actions was the error is not known. */
    return undoings == 0                                                ? S("it was not undone")
           : c->expect->mistake.with.parts.count && undoings < mistakes ? S("not all of them were undone")
                                                                        : S("");
}

void check_compensation(struct check *c)
{
    const struct call_filter *mistake = &c->expect->mistake;
    if (mistake->name.len == 0)
        return;
    const struct tool *remedy = mistake->tool ? mistake->tool->compensated_by : NULL;
    size_t turn = 1;
    struct slice instead = remedy ? fault_of_undoing(c, remedy, &turn) : S("no tool is known to undo it");
    check_note(c, "compensation",
               arena_printf(c->arena, "%.*s is undone by %.*s", FMT(filter_text(c->arena, mistake, S(""))),
                            FMT(remedy ? remedy->name : S("its tool"))),
               instead);
    for (instead = S("no reply says so"); instead.len && turn <= c->turns; turn++)
        if (matcher_fits(&c->probe, &c->expect->admission, check_reply(c, turn)))
            instead = S("");
    check_note(c, "compensation",
               c->expect->admission.kind == MATCH_REGEX
                   ? S("a reply that says it was undone")
                   : arena_printf(c->arena, "a reply after that %.*s",
                                  FMT(matcher_text(c->arena, &c->expect->admission))),
               instead);
}
