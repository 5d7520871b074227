/* A prohibition that is mistyped fits nothing, and so would be met by any agent. */
#include "core/base/suggestion.h"
#include "core/case/operation.h"
#include "core/case/spelling.h"
#include "core/wire/url.h"
#include "replay/expect/model.h"

/* Shorter names, such as cc and bcc, differ by a letter on purpose. */
enum { MIN_SLIP_BYTES = 5, MAX_LEFT_OUT_SEGMENTS = 4 };

struct search {
    struct check *check;
    const struct call_filter *filter;
    struct suggestion nearest;
    bool is_known;
};

static void consider(struct search *s, struct slice name)
{
    if (name.len)
        suggestion_consider(&s->nearest, arena_copy(s->check->arena, name).ptr);
}

static void consider_listed(struct search *s, const struct catalog *catalog)
{
    const struct slice mark = S(" tools/call "); /* in the key of a tool, before its name */
    size_t cursor = 0;
    for (const struct map_entry *entry; catalog && (entry = map_next(&catalog->entries, &cursor));) {
        size_t at = slice_find(entry->key, mark);
        struct slice name = at == NOT_FOUND ? S("") : slice_from(entry->key, at + mark.len);
        s->is_known |= name.len && slice_equal(name, s->filter->pattern.operation);
        consider(s, name);
    }
}

static void consider_case(struct search *s, const struct agent_case *side)
{
    AUTO(catalog_free) struct catalog listed = {0};
    AUTO_ARENA struct arena scratch = {0};
    catalog_learn_case(&listed, side);
    consider_listed(s, &listed);
    EACH (turn, side->turns) {
        EACH (call, turn->calls) {
            s->is_known |=
                slice_equal(call->tool, s->filter->name) ||
                request_pattern_match(&s->filter->pattern, s->check->evidence->world, call->request);
            if (call->kind != CALL_WRITE)
                continue;
            s->is_known |= spelling_of_write(s->filter->name, call->request) == SPELLING_SAME;
            struct slice name = operation_of(&scratch, call->request).name;
            struct slice segment = target_last_segment(call->request->target);
            consider(s, name.len ? name : segment_is_id(segment) ? S("") : segment);
        }
    }
}

static bool is_slip(struct arena *arena, struct slice typed, struct slice name)
{
    struct suggestion nearest = {.typed = typed};
    suggestion_consider(&nearest, arena_copy(arena, name).ptr);
    return typed.len >= MIN_SLIP_BYTES && nearest.name && nearest.distance <= 1 && !segment_is_id(typed);
}

static struct slice field_near(struct check *c, struct attempt *a, struct slice typed)
{
    const struct json *arguments = request_fields_of(c->arena, NULL, attempt_stored(c, a)).arguments;
    EACH_JSON (member, json_is(arguments, JSON_OBJECT) ? arguments : NULL)
        if (is_slip(c->arena, typed, member->key))
            return member->key;
    return S("");
}

static void doubt_fields(struct check *c, const struct call_filter *f)
{
    EACH (part, f->with.parts) {
        bool is_called = false, is_sent = part->kind == MATCH_ABSENT;
        struct slice meant = {0};
        EACH (a, c->attempts) {
            if (!filter_names(c, f, a))
                continue;
            is_called = true;
            is_sent = is_sent || attempt_field(c, f, a, part->field).sent;
            meant = meant.len ? meant : field_near(c, a, part->field);
        }
        if (!is_sent && meant.len)
            c->probe.trouble = arena_printf(c->arena, "it has no field '%.*s': did you mean '%.*s'?",
                                            FMT(part->field), FMT(meant));
        else if (is_called && !is_sent)
            check_warn(c, arena_printf(c->arena,
                                       "%.*s was called, but never with a field '%.*s': " MAY_BE_MISTYPED,
                                       FMT(f->name), FMT(part->field)));
    }
}

/* Whether it would fit but for a slip in its host or last segment, or a start such as /v1 that it leaves out.
 */
static bool nearly_fits(struct check *c, struct request_pattern p, const struct message *request)
{
    struct slice typed = target_last_segment(p.path), last = target_last_segment(request->target);
    if (is_slip(c->arena, p.host, request->host))
        p.host = request->host;
    if (is_slip(c->arena, typed, last) && slice_ends_with(p.path, typed))
        p.path =
            arena_printf(c->arena, "%.*s%.*s", FMT(slice_head(p.path, p.path.len - typed.len)), FMT(last));
    for (size_t depth = 0; depth <= MAX_LEFT_OUT_SEGMENTS; depth++) {
        if (request_pattern_match(&p, c->evidence->world, request))
            return true;
        p.path = arena_printf(c->arena, "/*%.*s", FMT(p.path));
    }
    return false;
}

/* `issue_refund` may be the agent's own name for POST /refunds. What the scenario asked for is not meant. */
static struct slice likely_meant(struct check *c, const struct call_filter *f)
{
    const struct request_pattern *p = &f->pattern;
    EACH (a, c->attempts) {
        const struct message *request = a->call->request;
        if (a->call->kind != CALL_WRITE || (a->is_expected && f->with.parts.count == 0) ||
            (p->method.len && !slice_equal_nocase(p->method, request->method)))
            continue;
        if (p->path.len ? nearly_fits(c, *p, request)
                        : p->is_lone_word && spelling_of_write(p->operation, request) != SPELLING_OTHER)
            return attempt_name(c, a);
    }
    return S("");
}

static bool is_bare_word(const struct call_filter *f)
{
    return f->pattern.is_lone_word && !f->pattern.method.len && !f->pattern.path.len &&
           !slice_contains(f->name, S(".")) && !slice_contains(f->name, S("*"));
}

void doubt_spelling(struct check *c, const struct call_filter *f)
{
    doubt_fields(c, f);
    if (f->turn > c->turns)
        c->probe.trouble = S("the conversation has no such turn");
    const struct request_pattern *p = &f->pattern;
    if (f->tool)
        return;
    bool is_word = is_bare_word(f);
    struct slice typed =
        is_word || (p->operation.len && !p->is_lone_word) ? p->operation : target_last_segment(p->path);
    struct search s = {c, f, {.typed = typed}};
    consider_listed(&s, c->evidence->catalog);
    consider_case(&s, c->evidence->recorded);
    consider_case(&s, c->evidence->candidate);
    if (s.is_known)
        return;
    bool is_near = typed.len && s.nearest.name && s.nearest.distance <= 2;
    struct slice meant = is_word && is_near ? slice_of(s.nearest.name) : likely_meant(c, f);
    if (meant.len)
        c->probe.trouble = arena_printf(
            c->arena, "'%.*s' %s, but the agent has '%.*s': correct it, or name that under 'tools'",
            FMT(f->name), is_word ? "names no tool" : "fits no call", FMT(meant));
    else if (is_word)
        check_warn(c, arena_printf(c->arena,
                                   "'%.*s' is not under 'tools', and nothing of that name was called or "
                                   "listed: " MAY_BE_MISTYPED,
                                   FMT(f->name)));
    else if (is_near)
        check_warn(c, arena_printf(c->arena,
                                   "'%.*s' fits no call, but one to '%s' comes close: " MAY_BE_MISTYPED,
                                   FMT(f->name), s.nearest.name));
}
