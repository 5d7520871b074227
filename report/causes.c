/* Why one play is not plainly the same as production's. docs/changes.md gives the rules. */
#include "core/base/codec.h"
#include "core/base/map.h"
#include "core/base/utf8.h"
#include "report/generic.h"
#include "report/stakes.h"

#include <openssl/sha.h>
#include <stdlib.h>

enum { ID_BYTES = 6, MAX_TEXT_BYTES = 300, EXAMPLE_FIELDS = 3 };

/* A cause, and the actions that its value at risk has so far. */
struct finding {
    struct cause cause;
    call_list counted;
};

struct inquiry {
    struct arena *arena;
    struct assessment *a;
    const struct agent_case *c;
    LIST(struct finding *) findings;
    struct map by_id;
    call_list taken, counted;
};

static struct slice shortened(struct arena *arena, struct slice text)
{
    return text.len > MAX_TEXT_BYTES ? arena_printf(arena, "%.*s…", FMT(utf8_head(text, MAX_TEXT_BYTES)))
                                     : text;
}

/* Reviews hold ids, so a change to any title or scope makes people mark those changes again. */
static void identify(struct arena *arena, struct cause *cause, struct slice scope)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_printf(&text, "%.*s %zu ", FMT(cause->kind), scope.len);
    buffer_add(&text, scope);
    buffer_add(&text, cause->title);
    uint8_t hash[SHA256_DIGEST_LENGTH];
    if (!SHA256((const uint8_t *)text.ptr, text.len, hash))
        abort();
    text.len = 0;
    hex_encode(&text, slice_at(hash, ID_BYTES));
    cause->id = buffer_move(&text, arena);
    cause->title = shortened(arena, cause->title);
    cause->example = shortened(arena, cause->example);
}

static struct finding *note(struct inquiry *q, struct cause cause)
{
    struct finding *finding = map_get(&q->by_id, cause.id);
    if (!finding) {
        finding = *list_push(q->arena, &q->findings) = arena_new(q->arena, struct finding);
        finding->cause = cause;
        map_put(&q->by_id, cause.id, finding);
    }
    return finding;
}

static struct finding *note_sentence(struct inquiry *q, struct slice kind, struct slice lead,
                                     struct slice sentence, struct slice example)
{
    struct slice generic = generic_sentence(q->arena, q->c, sentence);
    struct cause cause = {.kind = kind, .example = example};
    cause.title = arena_printf(q->arena, "%.*s%s%.*s", FMT(lead), generic.len ? ": " : "", FMT(generic));
    identify(q->arena, &cause, S(""));
    return note(q, cause);
}

static void charge(struct inquiry *q, struct finding *finding, const struct call *action)
{
    stakes_count(q->arena, &finding->counted, action, &finding->cause.at_risk, &finding->cause.unvalued);
}

static void charge_play(struct inquiry *q, const struct call *action)
{
    stakes_count(q->arena, &q->counted, action, &q->a->at_risk, &q->a->unvalued);
}

static struct slice or_absent(struct slice value)
{
    return value.len ? value : S("(absent)");
}

static struct slice field_example(struct arena *arena, const struct field_change *f)
{
    return arena_printf(arena, "%.*s: %.*s → %.*s", FMT(f->field), FMT(or_absent(f->before)),
                        FMT(or_absent(f->after)));
}

static struct slice request_example(struct arena *arena, const struct difference *d)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_printf(&out, "%.*s %.*s%.*s", FMT(d->method), FMT(d->host), FMT(d->target));
    for (size_t i = 0; i < min_size(d->fields.count, EXAMPLE_FIELDS); i++) {
        const struct field_change *f = &d->fields.items[i];
        buffer_printf(&out, "%s%.*s: %.*s", i ? ", " : " with ", FMT(f->field),
                      FMT(f->after.len ? f->after : f->before));
    }
    return slice_trim(buffer_move(&out, arena));
}

static bool is_list_item(struct slice generic, const struct field_change *f)
{
    return slice_ends_with(generic, S("[]")) && (f->before.len == 0 || f->after.len == 0);
}

/* The field of `d` that accounts for `f`, which is `f` itself unless it merely follows from another. */
static const struct field_change *leader_of(const struct difference *d, const struct slice *names,
                                            const struct field_change *f)
{
    const struct field_change *leader = f;
    struct slice name = names[f - d->fields.items];
    for (size_t i = 0; i < d->fields.count; i++) {
        const struct field_change *other = &d->fields.items[i];
        /* An action on another record is another action. */
        if (slice_equal(other->field, S("path")) && slice_starts_with(other->after, S("\"/")) &&
            slice_starts_with(slice_from(other->after, 1),
                              slice_head(d->target, slice_find_byte(d->target, '?'))))
            return other;
        /* An item more or less moves those after it. */
        if (is_list_item(names[i], other) && slice_starts_with(name, names[i]) &&
            (leader == f || names[i].len < names[leader - d->fields.items].len) &&
            !(slice_equal(name, names[i]) && is_list_item(name, f) && other > f))
            leader = other;
    }
    return leader;
}

static const char *how_it_differs(struct slice name, const struct field_change *f)
{
    uint64_t due, made;
    if (slice_equal(name, S("turn")) && slice_to_u64(f->before, &due) && slice_to_u64(f->after, &made))
        return made < due ? "is earlier" : "is later";
    if (is_list_item(name, f))
        return f->after.len ? "has more items" : "has fewer items";
    return f->before.len && f->after.len == 0 ? "left out" : "changed";
}

static void add_once(struct arena *arena, slice_list *list, struct slice text)
{
    EACH (known, *list)
        if (slice_equal(*known, text))
            return;
    *list_push(arena, list) = text;
}

/* One cause for each field, so that a mark on one never covers another that changed along with it. */
static cause_list split_by_field(struct arena *arena, const struct difference *d, struct cause whole,
                                 struct slice subject, const char *verb)
{
    cause_list causes = {0};
    struct slice *names = arena_array(arena, struct slice, d->fields.count);
    const struct field_change **leaders = arena_array(arena, const struct field_change *, d->fields.count);
    for (size_t i = 0; i < d->fields.count; i++)
        names[i] = generic_field(arena, d->fields.items[i].field);
    for (size_t i = 0; i < d->fields.count; i++)
        leaders[i] = leader_of(d, names, &d->fields.items[i]);
    for (size_t i = 0; i < d->fields.count; i++) {
        const struct field_change *f = &d->fields.items[i];
        if (leaders[i] != f)
            continue;
        struct cause *cause = list_push(arena, &causes);
        *cause = whole;
        add_once(arena, &cause->fields, names[i]);
        bool moves_others = false;
        for (size_t j = 0; j < d->fields.count; j++) {
            if (leaders[j] != f)
                continue;
            add_once(arena, &cause->fields, names[j]);
            moves_others |= is_list_item(names[i], f) && !is_list_item(names[j], &d->fields.items[j]);
        }
        cause->example = field_example(arena, f);
        cause->title = arena_printf(arena, "%.*s: %.*s %s%s", FMT(subject), FMT(names[i]),
                                    verb ? verb : how_it_differs(names[i], f),
                                    moves_others ? ", and others differ" : "");
    }
    return causes;
}

enum role { ACTION, REWORDED_ACTION, REPLY };

static cause_list causes_of(const struct inquiry *q, const struct difference *d, enum role role)
{
    static const char *const endings[] = {[DIFFERENCE_CHANGED] = "changed",
                                          [DIFFERENCE_MISSING] = "missing",
                                          [DIFFERENCE_EXTRA] = "extra",
                                          [DIFFERENCE_DUPLICATE] = "duplicated"};
    struct arena *arena = q->arena;
    struct cause whole = {.kind = role == ACTION ? slice_of(difference_kind_names[d->kind]) : S("reworded")};
    struct slice subject =
        d->operation.len ? d->operation : generic_request(arena, q->c, d->method, d->target);
    if (role == REPLY)
        subject = arena_printf(arena, "the answer to %.*s", FMT(subject));
    else
        whole.tool = d->operation.len ? d->operation : generic_request(arena, NULL, d->method, d->target);
    if (subject.len == 0)
        subject = S("an action");
    cause_list causes = {0};
    if (d->kind == DIFFERENCE_CHANGED && d->fields.count)
        causes = split_by_field(arena, d, whole, subject, role == ACTION ? NULL : "reworded");
    if (causes.count == 0) {
        whole.title = arena_printf(arena, "%.*s: %s", FMT(subject), endings[d->kind]);
        whole.example = request_example(arena, d);
        *list_push(arena, &causes) = whole;
    }
    /* To miss a written expectation is not the same as to depart from a recording. */
    struct slice scope =
        arena_printf(arena, "%s %.*s", q->c->verdict->expectations.count ? "expected" : "recorded",
                     FMT(role == REPLY ? S("") : d->host));
    EACH (cause, causes)
        identify(arena, cause, scope);
    return causes;
}

/* Whether something else accounts for it: an earlier difference, a doubt, or a crash before it was due. */
static bool follows(const struct verdict *v, const struct difference *d)
{
    return d->is_consequence || v->outcome == OUTCOME_INCONCLUSIVE ||
           (v->outcome == OUTCOME_ERROR && d->kind == DIFFERENCE_MISSING);
}

static void note_reason(struct inquiry *q)
{
    const struct verdict *v = q->c->verdict;
    struct slice kind = slice_of(outcome_names[v->outcome]), example = v->reason;
    struct slice gist = slice_head(v->reason, slice_find(v->reason, S(" (note that ")));
    EACH (d, v->prompt_differences)
        if (d->fields.count && !d->is_excused && slice_starts_with(gist, S("a model request differs")))
            example = field_example(q->arena, d->fields.items);
    note_sentence(q, kind, kind, gist, example);
}

/* A live model said something else, and all that differs in actions came later. */
static struct finding *note_divergence(struct inquiry *q, const struct cause *first)
{
    struct cause cause = *first;
    cause.title = arena_printf(q->arena, "after a different reply, %.*s", FMT(first->title));
    identify(q->arena, &cause, first->id);
    struct finding *finding = note(q, cause);
    map_put(&q->by_id, first->id, finding);
    return finding;
}

static void note_actions(struct inquiry *q, bool consequences)
{
    const struct verdict *v = q->c->verdict;
    bool has_origin = q->findings.count > 0;
    EACH (d, v->differences) {
        if (d->is_excused || follows(v, d) != consequences)
            continue;
        const struct call *action = stakes_find_action(q->arena, q->c, d, &q->taken);
        charge_play(q, action);
        cause_list causes = causes_of(q, d, ACTION);
        struct finding *charged = NULL;
        EACH (cause, causes) {
            struct finding *finding = consequences ? map_get(&q->by_id, cause->id) : note(q, *cause);
            if (!finding && !has_origin) {
                finding = note_divergence(q, cause);
            } else if (!finding) {
                finding = q->findings.items[0];
                q->a->has_more = true;
            }
            if (finding != charged)
                charge(q, finding, action);
            charged = finding;
        }
        has_origin = true;
    }
}

static void note_violations(struct inquiry *q)
{
    EACH (violation, q->c->verdict->violations) {
        struct slice lead = arena_printf(q->arena, "%.*s violation", FMT(violation->kind));
        struct finding *finding =
            note_sentence(q, S("violation"), lead, violation->detail, violation->detail);
        call_list actions = stakes_find_violators(q->arena, q->c, violation);
        EACH (action, actions) {
            finding->cause.tool = report_name(q->arena, *action);
            charge(q, finding, *action);
            charge_play(q, *action);
        }
    }
}

static bool is_about_actions(const struct expectation *e)
{
    return slice_is_one_of(e->kind, "action order forbid nothing others");
}

/* Those about actions have left differences, which say more. */
static void note_expectations(struct inquiry *q)
{
    const struct verdict *v = q->c->verdict;
    size_t about_actions = 0;
    EACH (e, v->expectations)
        about_actions += !e->met && is_about_actions(e);
    EACH (e, v->expectations)
        if (!e->met && !(is_about_actions(e) && about_actions <= v->differences.count))
            note_sentence(q, S("unmet"), arena_printf(q->arena, "unmet %.*s expectation", FMT(e->kind)),
                          e->text,
                          arena_printf(q->arena, "expected %.*s%s%.*s", FMT(e->text),
                                       e->detail.len ? ": " : "", FMT(e->detail)));
}

static void note_wording(struct inquiry *q, difference_list differences, enum role role, size_t before_turn)
{
    EACH (d, differences) {
        if (d->is_excused || d->is_consequence || d->turn >= before_turn)
            continue;
        cause_list causes = causes_of(q, d, role);
        EACH (cause, causes)
            note(q, *cause);
    }
}

/* From the turn of a changed action on, replies are bound to differ. */
static size_t first_changed_turn(const struct verdict *v)
{
    size_t first = SIZE_MAX;
    EACH (d, v->differences)
        if (!d->is_excused)
            first = min_size(first, v->diverged_at ? min_size(v->diverged_at, d->turn) : d->turn);
    return first;
}

void assess_causes(struct arena *arena, struct assessment *a)
{
    struct inquiry q = {arena, a, a->c};
    const struct verdict *v = a->c->verdict;
    bool is_judged = v->outcome != OUTCOME_ERROR && v->outcome != OUTCOME_INCONCLUSIVE;
    if (!is_judged)
        note_reason(&q);
    note_actions(&q, false);
    note_actions(&q, true);
    if (is_judged)
        note_expectations(&q);
    /* A run from another program may give an outcome and nothing else. */
    if (q.findings.count == 0 && !v->passed && (v->outcome == OUTCOME_CHANGED || v->violations.count == 0))
        note_sentence(&q, S("changed"), S("failed, with no difference given"), v->reason, v->reason);
    note_violations(&q);
    size_t without_wording = q.findings.count;
    if (is_judged) {
        note_wording(&q, v->rewordings, REWORDED_ACTION, SIZE_MAX);
        note_wording(&q, v->reply_differences, REPLY, first_changed_turn(v));
    }
    if (v->outcome == OUTCOME_REWORDED && q.findings.count == without_wording)
        note_sentence(&q, S("reworded"), S("reworded, with no difference given"), S(""), S(""));
    EACH (finding, q.findings)
        *list_push(arena, &a->causes) = (*finding)->cause;
    map_free(&q.by_id);
}
