/* Server-sent events. A model's deltas are joined before they are read, since a value can span several. */
#include "core/wire/dialect.h"
#include "core/wire/sse.h"
#include "redact/tree.h"

struct stream_reader {
    struct tree *t;
    struct node *node;
    struct model_stream *stream;
    LIST(struct claim) claims;
    LIST(struct channel) channels;
};

struct channel {
    LIST(size_t) parts;
    size_t raw_bytes;
};

/* An event's data at its own offsets: if it spans lines, in a copy with all else blanked out. */
static struct slice data_in_place(struct arena *arena, struct slice event, const char **origin)
{
    struct slice rest = event, first = {0}, line;
    sse_next_field(&rest, "data", &first);
    *origin = first.ptr;
    if (!sse_next_field(&rest, "data", &line))
        return slice_ends_with(slice_trim(first), S("}")) ? first : S("");
    char *copy = memset(arena_bytes(arena, event.len), ' ', event.len);
    for (rest = event; sse_next_field(&rest, "data", &line);)
        if (line.len)
            memcpy(copy + (line.ptr - event.ptr), line.ptr, line.len);
    *origin = event.ptr;
    return slice_at(copy, event.len);
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    return (a->content > b->content) - (a->content < b->content);
}

static void claim_deltas(struct stream_reader *r, struct slice event)
{
    const char *origin;
    struct slice data = data_in_place(r->t->arena, event, &origin);
    const struct json *json = data.len ? json_parse(r->t->arena, data, NULL) : NULL;
    fragment_list fragments = json ? stream_fragments(r->stream, json) : (fragment_list){0};
    r->claims.count = 0;
    EACH (fragment, fragments)
        *list_push(r->t->arena, &r->claims) =
            (struct claim){origin + (fragment->string->raw.ptr - data.ptr) + 1, fragment->channel, NOT_FOUND};
    if (r->claims.count > 1)
        qsort(r->claims.items, r->claims.count, sizeof(struct claim), compare_claims);
}

static void read_event(struct stream_reader *r, struct slice event)
{
    claim_deltas(r, event);
    add_json_parts(r->t, r->node, event, r->claims.items, r->claims.count);
    EACH (claim, r->claims) {
        if (claim->part == NOT_FOUND) {
            r->node->uninspectable = true; /* two readers disagree on where this delta is */
            return;
        }
        while (r->channels.count <= claim->channel)
            (void)list_push(r->t->arena, &r->channels);
        struct channel *channel = &r->channels.items[claim->channel];
        *list_push(r->t->arena, &channel->parts) = claim->part;
        channel->raw_bytes += r->node->parts.items[claim->part].raw.len;
    }
}

static void read_channel(struct tree *t, struct node *node, const struct channel *channel)
{
    struct buffer joined = {.ptr = arena_bytes(t->arena, channel->raw_bytes), .capacity = channel->raw_bytes};
    EACH (index, channel->parts) {
        struct part *part = &node->parts.items[*index];
        part->window.start = joined.len;
        buffer_add(&joined, encoding_decode(t->arena, ENCODING_JSON, part->raw));
        part->window.end = joined.len;
    }
    struct node *whole = tree_read(t, buffer_slice(&joined), ROLE_TEXT);
    node->uninspectable |= whole->uninspectable;
    EACH (index, channel->parts)
        node->parts.items[*index].node = whole;
}

bool open_event_stream(struct tree *t, struct node *node)
{
    struct stream_reader r = {t, node, model_stream_new(t->arena)};
    for (struct slice rest = node->text; rest.len && !node->uninspectable;)
        read_event(&r, sse_next_event(&rest));
    EACH (channel, r.channels)
        read_channel(t, node, channel);
    return true;
}
