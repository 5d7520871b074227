#include "redact/containers/repeats.h"

/* Where a bracket ends is not known before it is read, so it is looked up by its head. */
enum { HEAD_BYTES = 48 };
/* More brackets than any history has are a table, whose rows do not come again. */
enum { MAX_REPEATS = 32 * 1024 };

struct repeat {
    struct slice text;
    struct bracket_setting setting;
    struct part *parts; /* a list that grows leaves its old items in the arena, and these are final */
    size_t part_count;
    struct node *node; /* made when it first comes again */
    struct repeat
        *next; /* what followed it last time: heads are often alike, but a history keeps its order */
};

static bool starts_with_repeat(struct slice rest, const struct bracket_setting *setting,
                               const struct repeat *r)
{
    return r && r->text.len <= rest.len && rest.ptr[r->text.len - 1] == r->text.ptr[r->text.len - 1] &&
           r->setting.depth == setting->depth && r->setting.field.role == setting->field.role &&
           r->setting.field.subject == setting->field.subject && slice_equal(r->setting.key, setting->key) &&
           slice_starts_with(rest, r->text);
}

static void follow_with(struct tree *t, struct repeat *r)
{
    struct repeat **latest = &t->latest_repeat[r->setting.depth];
    if (*latest)
        (*latest)->next = r;
    *latest = r;
}

struct node *repeat_find(struct tree *t, struct slice rest, const struct bracket_setting *setting)
{
    struct repeat *latest = t->latest_repeat[setting->depth], *r = latest ? latest->next : NULL;
    if (!starts_with_repeat(rest, setting, r)) {
        r = map_get(&t->repeats, slice_head(rest, HEAD_BYTES));
        if (!starts_with_repeat(rest, setting, r))
            return NULL;
    }
    follow_with(t, r);
    if (!r->node) {
        r->node = arena_new(t->arena, struct node);
        *r->node = (struct node){
            .text = r->text, .is_container = true, .parts = {r->parts, r->part_count, r->part_count}};
    }
    return r->node;
}

void repeat_note(struct tree *t, struct slice bracket, const struct bracket_setting *setting,
                 const struct node *parent, size_t first_part)
{
    if (bracket.len < HEAD_BYTES || first_part == parent->parts.count || t->repeats.count == MAX_REPEATS)
        return;
    struct repeat *r = arena_new(t->arena, struct repeat);
    *r = (struct repeat){bracket, *setting, parent->parts.items + first_part,
                         parent->parts.count - first_part};
    follow_with(t, r);
    t->k->map_bytes += MAP_ENTRY_BYTES;
    map_put(&t->repeats, slice_head(bracket, HEAD_BYTES), r);
}
