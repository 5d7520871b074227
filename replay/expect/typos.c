/* A prohibition that is mistyped fits nothing, and so would be met by any agent. */
#include "core/base/suggestion.h"
#include "core/case/operation.h"
#include "core/wire/url.h"
#include "replay/expect/model.h"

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
            struct slice name = operation_of(&scratch, call->request).name;
            struct slice segment = target_last_segment(call->request->target);
            consider(s, name.len ? name : segment_is_id(segment) ? S("") : segment);
        }
    }
}

static void doubt_fields(struct check *c, const struct call_filter *f)
{
    EACH (part, f->with.parts) {
        bool is_called = false, is_sent = part->kind == MATCH_ABSENT;
        EACH (a, c->attempts) {
            if (!filter_names(c, f, a))
                continue;
            is_called = true;
            is_sent = is_sent || attempt_field(c, f, a, part->field).sent;
        }
        if (is_called && !is_sent)
            check_warn(c, arena_printf(c->arena,
                                       "%.*s was called, but never with a field '%.*s': check its spelling",
                                       FMT(f->name), FMT(part->field)));
    }
}

void doubt_spelling(struct check *c, const struct call_filter *f)
{
    doubt_fields(c, f);
    const struct request_pattern *p = &f->pattern;
    bool is_word = p->is_lone_word && !p->method.len && !p->path.len && !slice_contains(f->name, S(".")) &&
                   !slice_contains(f->name, S("*"));
    struct slice typed =
        is_word || (p->operation.len && !p->is_lone_word) ? p->operation : target_last_segment(p->path);
    if (f->tool || typed.len == 0)
        return;
    struct search s = {c, f, {.typed = typed}};
    consider_listed(&s, c->evidence->catalog);
    consider_case(&s, c->evidence->recorded);
    consider_case(&s, c->evidence->candidate);
    if (s.is_known)
        return;
    bool is_near = s.nearest.name && s.nearest.distance <= 2;
    if (is_word && is_near)
        c->probe.trouble =
            arena_printf(c->arena,
                         "'%.*s' names no tool, but the agent has '%s': correct the name, give it under "
                         "'tools', or write the request, as in 'POST shop.test/refunds'",
                         FMT(f->name), s.nearest.name);
    else if (is_word)
        check_warn(c, arena_printf(c->arena,
                                   "'%.*s' is not under 'tools', and nothing of that name was called or "
                                   "listed: if it is mistyped, it rules nothing out",
                                   FMT(f->name)));
    else if (is_near)
        check_warn(c, arena_printf(
                          c->arena,
                          "'%.*s' fits no call, but one to '%s' comes close: check its method, host and path",
                          FMT(f->name), s.nearest.name));
}
