#include "report/titles.h"

#include "core/base/codec.h"
#include "core/base/utf8.h"
#include "report/generic.h"

#include <openssl/sha.h>
#include <stdlib.h>

enum { ID_BYTES = 6, MAX_TEXT_BYTES = 300, EXAMPLE_FIELDS = 3 };

static struct slice shortened(struct arena *arena, struct slice text)
{
    return text.len > MAX_TEXT_BYTES ? arena_printf(arena, "%.*s…", FMT(utf8_head(text, MAX_TEXT_BYTES)))
                                     : text;
}

void cause_identify(struct arena *arena, struct cause *cause, struct slice scope)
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

static struct slice or_absent(struct slice value)
{
    return value.len ? value : S("(absent)");
}

struct slice field_example(struct arena *arena, const struct field_change *f)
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

cause_list causes_of(struct arena *arena, const struct agent_case *c, const struct difference *d,
                     enum role role)
{
    static const char *const endings[] = {[DIFFERENCE_CHANGED] = "changed",
                                          [DIFFERENCE_MISSING] = "missing",
                                          [DIFFERENCE_EXTRA] = "extra",
                                          [DIFFERENCE_DUPLICATE] = "duplicated"};
    struct cause whole = {.kind = role == ACTION ? slice_of(difference_kind_names[d->kind]) : S("reworded")};
    struct slice subject = d->operation.len ? d->operation : generic_request(arena, c, d->method, d->target);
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
        arena_printf(arena, "%s %.*s", c->verdict->expectations.count ? "expected" : "recorded",
                     FMT(role == REPLY ? S("") : d->host));
    EACH (cause, causes)
        cause_identify(arena, cause, scope);
    return causes;
}
