#include "cli/pick_wishes.h"

#include "cli/pick_actions.h"
#include "core/base/suggestion.h"
#include "core/base/yaml.h"
#include "core/case/spelling.h"
#include "core/wire/url.h"
#include "sink/tools/tools.h"

struct term {
    struct slice field, value;
    char relation; /* one of = > < ~ */
    bool is_quoted;
};

/* Where the sign of `amount=40` stands. In a pattern such as /search?q=x it is none. */
static size_t find_relation(struct slice text)
{
    for (size_t i = 0; i < text.len && !is_space(text.ptr[i]) && text.ptr[i] != '/' && text.ptr[i] != '?';
         i++)
        if (slice_find_byte(S("=><~"), text.ptr[i]) != NOT_FOUND)
            return i;
    return NOT_FOUND;
}

static bool take_term(struct slice *rest, struct term *term, struct error *err)
{
    size_t at = find_relation(*rest);
    if (at == NOT_FOUND || at == 0)
        return fail(err, "only terms such as amount=40 can follow the tool");
    *term = (struct term){slice_head(*rest, at), .relation = rest->ptr[at]};
    *rest = slice_from(*rest, at + 1);
    term->is_quoted = slice_starts_with(*rest, S("\"")) || slice_starts_with(*rest, S("'"));
    char end = (char)(term->is_quoted ? rest->ptr[0] : ' ');
    *rest = slice_from(*rest, term->is_quoted);
    if (term->is_quoted && slice_find_byte(*rest, end) == NOT_FOUND)
        return fail(err, "a quote is not closed");
    term->value = slice_cut(rest, end);
    *rest = slice_trim(*rest);
    if (!term->is_quoted && (term->value.len == 0 || slice_starts_with(term->value, S("="))))
        return fail(err, "'%.*s' needs one of = > < ~ and then a value", FMT(term->field));
    return true;
}

static void write_term(struct buffer *out, struct term term)
{
    const char *test = term.relation == '>' ? "above" : term.relation == '<' ? "below" : "contains";
    json_write_comma(out);
    json_write_string(out, term.field);
    buffer_add_byte(out, ':');
    if (term.relation != '=')
        buffer_printf(out, "{\"%s\":", test);
    (term.is_quoted || term.relation == '~' ? json_write_string : yaml_write_plain_as_json)(out, term.value);
    buffer_add(out, term.relation == '=' ? S("") : S("}"));
}

static bool read_action(struct arena *arena, struct slice text, struct wish *wish, struct error *err)
{
    struct slice rest = text;
    for (; rest.len && find_relation(rest) == NOT_FOUND; rest = slice_trim(rest))
        slice_cut(&rest, ' ');
    wish->tool = slice_trim(slice_head(text, text.len - rest.len));
    if (wish->tool.len == 0)
        return fail(err, "it names no tool");
    AUTO_BUFFER struct buffer with = {0};
    slice_list fields = {0};
    buffer_add_byte(&with, '{');
    for (struct term term; rest.len;) {
        uint64_t times;
        if (!take_term(&rest, &term, err))
            return false;
        EACH (field, fields)
            if (slice_equal(*field, term.field))
                return fail(err, "'%.*s' is given twice", FMT(term.field));
        *list_push(arena, &fields) = term.field;
        if (!slice_is_one_of(term.field, "times"))
            write_term(&with, term);
        else if (wish->forbids || term.relation != '=' || !slice_to_u64(term.value, &times))
            return fail(err, "a count goes with --expect, as in 'refund times=1'");
        else
            wish->terms = arena_printf(arena, ",\"times\":%llu", (unsigned long long)times);
    }
    if (with.len > 1)
        wish->terms = arena_printf(arena, ",\"with\":%.*s}%.*s", FMT(buffer_slice(&with)), FMT(wish->terms));
    return request_pattern_parse(wish->tool, &wish->pattern, err);
}

static bool read_wish(struct arena *arena, struct slice text, bool forbids, struct wishes *w,
                      struct error *err)
{
    bool is_nothing = slice_is_one_of(text, "nothing");
    if (!is_nothing && !slice_is_one_of(text, "escalation")) {
        struct wish *wish = list_push(arena, &w->actions);
        wish->forbids = forbids;
        return read_action(arena, text, wish, err);
    }
    const char *key = is_nothing ? "nothing" : "escalation";
    if (is_nothing && forbids)
        return fail(err, "to forbid every action, expect nothing");
    if (slice_contains(w->others, slice_of(key)))
        return fail(err, "'%s' is given twice", key);
    w->others = arena_printf(arena, "%.*s,\"%s\":%s", FMT(w->others), key, forbids ? "false" : "true");
    return true;
}

bool wishes_read(struct arena *arena, word_list expected, word_list forbidden, struct wishes *w,
                 struct error *err)
{
    for (size_t i = 0; i < expected.count + forbidden.count; i++) {
        bool forbids = i >= expected.count;
        const char *text = forbids ? forbidden.items[i - expected.count] : expected.items[i];
        if (read_wish(arena, slice_trim(slice_of(text)), forbids, w, err))
            continue;
        error_prefix(err, "--%s '%s'", forbids ? "forbid" : "expect", text);
        return fail_hint(err, "write it as refund, 'POST /refunds amount=40 times=1', 'refund amount>100', "
                              "escalation or nothing");
    }
    EACH (wish, w->actions)
        if (!wish->forbids && slice_contains(w->others, S("nothing")))
            return fail(err, "--expect nothing contradicts --expect %.*s", FMT(wish->tool));
    return true;
}

/* The search of a case for the tool that a wish names. */
struct search {
    struct arena *arena;
    const struct world *world;
    const struct wish *wish;
    const struct tool *tool; /* if `tools:` has that name */
    bool is_called;
    struct suggestion near;
    struct slice nearest; /* as a scenario would name it */
};

static void consider(struct search *s, struct slice spelling, struct slice name)
{
    const char *before = s->near.name;
    suggestion_consider(&s->near, arena_copy(s->arena, spelling).ptr);
    s->nearest = s->near.name == before ? s->nearest : name;
}

static void search_turns(struct search *s, turn_list turns)
{
    EACH (turn, turns) {
        EACH (call, turn->calls) {
            const struct message *request = call->request;
            s->is_called |= s->tool ? tool_for(s->world, request).tool == s->tool
                                    : request_pattern_match(&s->wish->pattern, s->world, request) > 0;
            if (call->kind != CALL_WRITE)
                continue;
            struct slice name = action_name(s->arena, call), path = target_path(request->target);
            enum spelling spelling = s->tool ? SPELLING_OTHER : spelling_of_write(s->wish->tool, request);
            s->is_called |= spelling == SPELLING_SAME;
            s->nearest = spelling == SPELLING_ALIKE && !s->near.name ? name : s->nearest;
            consider(s, name, name);
            consider(s, target_last_segment(path), name);
            consider(s, path, name);
            consider(s, arena_printf(s->arena, "%.*s %.*s", FMT(request->method), FMT(path)), name);
        }
    }
}

static bool query_tool(struct search *s, const struct agent_case *c, bool insists, slice_list *warnings,
                       struct error *err)
{
    search_turns(s, c->turns);
    search_turns(s, c->baseline);
    if (s->is_called)
        return true;
    if (s->world->tools)
        EACH (tool, s->world->tools->list)
            consider(s, tool->name, tool->name);
    if (s->tool || insists || s->nearest.len == 0) {
        *list_push(s->arena, warnings) = arena_printf(s->arena, "this case never called '%.*s'%s",
                                                      FMT(s->wish->tool), s->tool ? "" : ": check the name");
        return true;
    }
    error_set(err, "case %.*s never called '%.*s'", FMT(c->id), FMT(s->wish->tool));
    return fail_hint(err, "did you mean '%.*s'? --force keeps the name as it is", FMT(s->nearest));
}

bool wishes_apply(struct arena *arena, const struct wishes *w, const struct agent_case *c,
                  const struct world *world, bool insists, struct slice *expect, slice_list *warnings,
                  struct error *err)
{
    AUTO_BUFFER struct buffer json = {0}, actions = {0}, forbid = {0};
    EACH (wish, w->actions) {
        struct search s = {arena, world, wish, tool_named(world->tools, wish->tool), .near = {wish->tool}};
        if (!query_tool(&s, c, insists, warnings, err))
            return false;
        struct buffer *list = wish->forbids ? &forbid : &actions;
        bool is_bare = wish->forbids && wish->terms.len == 0;
        buffer_printf(list, "%s%s", list->len ? "," : "", is_bare ? "" : "{\"tool\":");
        json_write_string(list, wish->tool);
        buffer_printf(list, "%.*s%s", FMT(wish->terms), is_bare ? "" : "}");
    }
    if (actions.len)
        buffer_printf(&json, ",\"actions\":[%.*s]", FMT(buffer_slice(&actions)));
    if (forbid.len)
        buffer_printf(&json, ",\"forbid\":[%.*s]", FMT(buffer_slice(&forbid)));
    buffer_add(&json, w->others);
    *expect = arena_printf(arena, "{%.*s}", FMT(slice_from(buffer_slice(&json), 1)));
    return true;
}
