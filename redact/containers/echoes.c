#include "redact/containers/echoes.h"

#include "redact/containers/content.h"

/* How a hole is read. */
struct use {
    struct deltas *deltas; /* if it is a piece of a text */
    enum role role;        /* of any other string */
    struct stretch before;
};

struct cutting {
    struct arena *arena;
    const struct echoes *echoes;
    const struct model_stream *stream;
    const struct part *part; /* the first that does not end before the value at hand */
};

static struct slice inside(struct slice string)
{
    return slice_at(string.ptr + 1, string.len - 2);
}

/* The JSON reader takes such a string for what its key says, and passes over such a number. */
static bool is_plain(struct slice value)
{
    return value.ptr[0] == '"' ? inside(value).len < SURE_RUN : value.len < SHORTEST_PERSONAL_NUMBER;
}

/* A counter or a padding: a value that says nothing of its neighbours, under a key that says nothing of it.
 */
static bool is_incidental(const struct cutting *c, const struct json *value, const struct part *part)
{
    if (!is_plain(value->raw) || stream_is_steered_by(c->stream, value) ||
        slice_equal(value->key, S("item_id")))
        return false;
    if (value->type == JSON_NUMBER) /* a zero is passed over whatever its key */
        return !part && value->raw.ptr[0] > '0';
    return part && part->encoding == ENCODING_JSON && part->raw.ptr == inside(value->raw).ptr &&
           part->node->field.role <= ROLE_LABEL && !describes_sibling(value->key);
}

static void *use_of_value(void *user, const struct json *value)
{
    struct cutting *c = user;
    const struct part *end = c->echoes->parts_end;
    while (c->part < end && c->part->raw.ptr + c->part->raw.len <= value->raw.ptr)
        c->part++;
    const struct part *part =
        c->part < end && c->part->raw.ptr < value->raw.ptr + value->raw.len ? c->part : NULL;
    struct deltas *deltas = NULL;
    EACH (site, c->echoes->deltas)
        deltas = site->string == value ? site->deltas : deltas;
    if (!deltas && !is_incidental(c, value, part))
        return NULL;
    struct use *use = arena_new(c->arena, struct use);
    *use = (struct use){deltas, part ? part->node->field.role : ROLE_TEXT};
    return use;
}

void echoes_forget(struct echoes *r)
{
    r->deltas.count = r->stencil.text.len = 0;
}

void echoes_expect(struct tree *t, struct echoes *r, struct read_event event)
{
    /* Holes are filled in the order of the text. */
    for (size_t i = 1; i < r->deltas.count; i++)
        if (r->deltas.items[i - 1].string->raw.ptr >= r->deltas.items[i].string->raw.ptr)
            return;
    if (event.first_part == event.holder->parts.count)
        return;
    /* A list that grows leaves its old items where they are. */
    r->parts = event.holder->parts.items + event.first_part;
    r->parts_end = event.holder->parts.items + event.holder->parts.count;
    r->tail = (struct stretch){0};
    struct cutting cutting = {t->arena, r, event.stream, r->parts};
    stencil_cut(t->arena, &r->stencil, event.text, event.json, use_of_value, &cutting);
}

size_t echoes_fit(struct echoes *r, struct slice text)
{
    size_t len = stencil_fit(&r->stencil, text);
    if (len == 0)
        return 0;
    EACH (hole, r->stencil.holes) {
        const struct use *use = hole->use;
        if (hole->changed && !use->deltas && !is_plain(hole->now))
            return 0;
    }
    return len;
}

static struct node *stretch_node(struct tree *t, const struct echoes *r, struct slice text)
{
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = text, .is_container = true};
    struct part *part = r->parts;
    while (part < r->parts_end && part->raw.ptr < text.ptr)
        part++;
    node->parts.items = part;
    for (; part < r->parts_end && part->raw.ptr < text.ptr + text.len; part++)
        node->parts.capacity = ++node->parts.count;
    return node;
}

/* Adds a stretch of the stencil, whose copy in the holder ends at `now_end`. */
static void add_stretch(struct tree *t, const struct echoes *r, struct node *holder, struct stretch *stretch,
                        struct slice was, const char *now_end)
{
    if (stretch->start != was.ptr)
        *stretch = (struct stretch){was.ptr, stretch_node(t, r, was)};
    part_attach(t, holder, slice_at(now_end - was.len, was.len), ENCODING_NONE, stretch->node);
}

void echoes_add(struct tree *t, struct echoes *r, struct node *holder, struct slice event)
{
    struct slice rest = r->stencil.text;
    EACH (hole, r->stencil.holes) {
        struct use *use = hole->use;
        if (!hole->changed && !use->deltas)
            continue;
        struct slice before = slice_head(rest, (size_t)(hole->was.ptr - rest.ptr));
        rest = slice_from(rest, before.len + hole->was.len);
        add_stretch(t, r, holder, &use->before, before, hole->now.ptr);
        if (hole->now.ptr[0] != '"')
            continue;
        struct slice raw = inside(hole->now);
        if (use->deltas)
            part_attach(t, holder, raw, ENCODING_JSON,
                        deltas_add(t, use->deltas, encoding_decode(t->arena, ENCODING_JSON, raw), holder));
        else
            part_add(t, holder, raw, ENCODING_JSON, use->role);
    }
    add_stretch(t, r, holder, &r->tail, rest, event.ptr + event.len);
}
