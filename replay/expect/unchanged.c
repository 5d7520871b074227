/* `nothing_else_changed`: every change is one that was expected, and every write shows as a change. */
#include "core/wire/url.h"
#include "replay/expect/model.h"

/* What a server changes by itself with every write. */
#define BOOKKEEPING \
    "updated updated_at updatedAt modified modified_at modifiedAt last_modified etag version revision"

static struct slice take_name(struct slice *path)
{
    size_t len = 0;
    while (len < path->len && !strchr(".[]", path->ptr[len]))
        len++;
    struct slice name = slice_head(*path, len);
    while (len < path->len && strchr(".[]", path->ptr[len]))
        len++;
    *path = slice_from(*path, len);
    return name;
}

/* Whether `path`, as "items[0].sku", is at or under a field that the matcher names. */
static bool names_path(const struct matcher *m, struct slice path)
{
    if (m->kind != MATCH_FIELDS || path.len == 0)
        return true;
    EACH (part, m->parts) {
        struct slice wanted = part->field, rest = path;
        bool is_under = true;
        while (is_under && wanted.len && rest.len)
            is_under = slice_equal(take_name(&wanted), take_name(&rest));
        if (is_under && names_path(part, rest))
            return true;
    }
    return false;
}

struct audit {
    LIST(const struct state_rule *) rules; /* that speak of the record */
    struct arena *arena;
    struct slice stray; /* a field that changed, and that none of them names */
};

static bool audit_field(void *user, const struct document_change *change)
{
    struct audit *audit = user;
    EACH (rule, audit->rules)
        if (names_path(&(*rule)->fields, change->path))
            return true;
    if (slice_is_one_of(change->path, BOOKKEEPING))
        return true;
    audit->stray = arena_copy(audit->arena, change->path);
    return false;
}

/* Whether it is a write on the record's collection; `rest` is what follows that in its path. */
static bool goes_under(const struct call *call, const struct record_change *change, struct slice *rest)
{
    *rest = target_path(call->request->target);
    rest->len -= slice_ends_with(*rest, S("/"));
    return call->kind == CALL_WRITE &&
           slice_equal_nocase(host_without_port(call->request->host), host_without_port(change->host)) &&
           slice_skip(rest, change->collection) && (rest->len == 0 || slice_skip(rest, S("/")));
}

static bool was_created_as_expected(struct check *c, const struct record_change *change)
{
    struct slice rest;
    EACH (a, c->attempts)
        if (change->before.len == 0 && a->is_expected && goes_under(a->call, change, &rest) && rest.len == 0)
            return true;
    return false;
}

static struct slice unexpected_change(struct check *c, const struct record_change *change)
{
    struct audit audit = {.arena = c->arena};
    bool is_edit = change->before.len && change->after.len;
    EACH (rule, c->expect->state) {
        if (rule->id.len
                ? state_rule_names(c, rule, change)
                : state_rule_spans(rule, change) &&
                      matcher_fits(&c->probe, &rule->fields,
                                   check_json(c, change->after.len ? change->after : change->before)))
            *list_push(c->arena, &audit.rules) = rule;
    }
    const struct json *before = json_parse(c->arena, change->before, NULL),
                      *after = json_parse(c->arena, change->after, NULL);
    if (is_edit && before && after ? document_diff(c->arena, before, after, audit_field, &audit)
                                   : audit.rules.count || change->before.len == change->after.len ||
                                         was_created_as_expected(c, change))
        return S("");
    return arena_printf(c->arena, "%.*s%.*s/%.*s was %s%s%.*s", FMT(change->host), FMT(change->collection),
                        FMT(record_stored_id(c, change)),
                        is_edit             ? "changed"
                        : change->after.len ? "created"
                                            : "deleted",
                        audit.stray.len ? " in " : "", FMT(audit.stray));
}

static size_t writes_on(const struct check *c, const struct record_change *change)
{
    size_t count = 0;
    struct slice rest;
    EACH (a, c->attempts)
        count +=
            a->counts && goes_under(a->call, change, &rest) && slice_equal(slice_cut(&rest, '/'), change->id);
    return count;
}

/* A verb, as in /orders/7/cancel, is taken to be explained only if nothing else can have changed the record.
 */
static bool shows_in_state(const struct check *c, const struct call *call)
{
    struct slice rest;
    EACH (change, c->evidence->candidate->records) {
        if (!goes_under(call, change, &rest))
            continue;
        if (rest.len == 0 ? change->before.len == 0
                          : slice_equal(url_decode(c->arena, slice_cut(&rest, '/'), URL_PATH), change->id) &&
                                (rest.len == 0 ||
                                 (!slice_equal(change->before, change->after) && writes_on(c, change) == 1)))
            return true;
    }
    return false;
}

void check_nothing_else_changed(struct check *c)
{
    if (!c->expect->nothing_else_changed)
        return;
    struct slice instead = {0};
    EACH (change, c->evidence->candidate->records)
        instead = instead.len ? instead : unexpected_change(c, change);
    EACH (a, c->attempts)
        if (instead.len == 0 && a->counts && !a->is_expected && !shows_in_state(c, a->call))
            instead =
                arena_printf(c->arena, "it sent %.*s, whose effect no record shows", FMT(attempt_name(c, a)));
    check_note(c, "unchanged", S("nothing else changed"), instead);
}
