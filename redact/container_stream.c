/* Streams of events. A model's deltas are joined before they are read, since a value can span several. */
#include "core/wire/dialect.h"
#include "core/wire/sse.h"
#include "redact/tree.h"

/* One delta: a part of the node that holds its event. */
struct piece {
    struct node *node;
    size_t part;
};

struct channel {
    LIST(struct piece) pieces;
    size_t raw_bytes;
};

/* The events about one item of a conversation. A socket carries many replies, which all count from 0. */
struct item {
    struct model_stream *stream;
    LIST(struct channel) channels;
};

struct stream_reader {
    struct tree *t;
    struct map item_by_id;
    LIST(struct item *) items;
    LIST(struct claim) claims; /* of the event being read */
};

/* An event's data at its own offsets: if it spans lines, in a copy with all else blanked out. */
static struct slice data_in_place(struct arena *arena, struct slice event, const char **origin)
{
    struct slice rest = event, first = {0}, line;
    sse_next_field(&rest, "data", &first);
    *origin = first.ptr;
    if (!sse_next_field(&rest, "data", &line))
        return first;
    char *copy = memset(arena_bytes(arena, event.len), ' ', event.len);
    for (rest = event; sse_next_field(&rest, "data", &line);)
        if (line.len)
            memcpy(copy + (line.ptr - event.ptr), line.ptr, line.len);
    *origin = event.ptr;
    return slice_at(copy, event.len);
}

static struct item *item_of(struct stream_reader *r, const struct json *event)
{
    const struct json *id = json_get(event, "item_id");
    struct slice key = id ? id->raw : S("none");
    struct item *item = map_get(&r->item_by_id, key);
    if (!item) {
        item = arena_new(r->t->arena, struct item);
        item->stream = model_stream_new(r->t->arena);
        map_put(&r->item_by_id, key, item);
        *list_push(r->t->arena, &r->items) = item;
    }
    return item;
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    return (a->content > b->content) - (a->content < b->content);
}

/* `data` is the JSON in `event`, or a copy of it whose first byte stands for the one at `origin`. */
static void read_event(struct stream_reader *r, struct node *node, struct slice event, struct slice data,
                       const char *origin)
{
    struct arena *arena = r->t->arena;
    const struct json *json =
        slice_ends_with(slice_trim(data), S("}")) ? json_parse(arena, data, NULL) : NULL;
    struct item *item = item_of(r, json);
    fragment_list fragments = stream_fragments(item->stream, json);
    r->claims.count = 0;
    EACH (fragment, fragments)
        *list_push(arena, &r->claims) =
            (struct claim){origin + (fragment->string->raw.ptr - data.ptr) + 1, fragment->channel, NOT_FOUND};
    if (r->claims.count > 1)
        qsort(r->claims.items, r->claims.count, sizeof(struct claim), compare_claims);
    add_json_parts(r->t, node, event, r->claims.items, r->claims.count);
    EACH (claim, r->claims) {
        if (claim->part == NOT_FOUND) {
            node->uninspectable = true; /* two readers disagree on where this delta is */
            return;
        }
        while (item->channels.count <= claim->channel)
            (void)list_push(arena, &item->channels);
        struct channel *channel = &item->channels.items[claim->channel];
        *list_push(arena, &channel->pieces) = (struct piece){node, claim->part};
        channel->raw_bytes += node->parts.items[claim->part].raw.len;
    }
}

static struct part *part_of(const struct piece *piece)
{
    return &piece->node->parts.items[piece->part];
}

static void read_channel(struct tree *t, const struct channel *channel)
{
    struct buffer joined = {.ptr = arena_bytes(t->arena, channel->raw_bytes), .capacity = channel->raw_bytes};
    EACH (piece, channel->pieces) {
        struct part *part = part_of(piece);
        part->window.start = joined.len;
        buffer_add(&joined, encoding_decode(t->arena, ENCODING_JSON, part->raw));
        part->window.end = joined.len;
    }
    struct node *whole = tree_read(t, buffer_slice(&joined), ROLE_TEXT);
    EACH (piece, channel->pieces) {
        part_of(piece)->node = whole;
        piece->node->uninspectable |= whole->uninspectable;
    }
}

static void finish(struct stream_reader *r)
{
    EACH (item, r->items)
        EACH (channel, (*item)->channels)
            read_channel(r->t, channel);
    map_free(&r->item_by_id);
}

bool open_event_stream(struct tree *t, struct node *node)
{
    struct stream_reader r = {t};
    for (struct slice rest = node->text; rest.len && !node->uninspectable;) {
        const char *origin;
        struct slice event = sse_next_event(&rest);
        struct slice data = data_in_place(t->arena, event, &origin);
        read_event(&r, node, event, data, origin);
    }
    finish(&r);
    return true;
}

void tree_read_series(struct tree *t, const struct slice *texts, struct node **nodes, size_t count)
{
    struct stream_reader r = {t};
    for (size_t i = 0; i < count; i++) {
        nodes[i] = arena_new(t->arena, struct node);
        *nodes[i] = (struct node){.text = texts[i], .is_container = true};
        read_event(&r, nodes[i], texts[i], texts[i], texts[i].ptr);
    }
    finish(&r);
}
