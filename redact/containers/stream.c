/* Streams of events. A model's deltas are joined before they are read, since a value can span several. */
#include "core/wire/dialect.h"
#include "core/wire/sse.h"
#include "redact/containers/deltas.h"

enum { MAX_CHOICES = 128 };

typedef LIST(struct deltas *) deltas_list;

/* The events about one item of a conversation. A socket carries many replies, which all count from 0. */
struct item {
    struct model_stream *stream;
    deltas_list texts;  /* by channel */
    deltas_list tokens; /* by choice */
    deltas_list others; /* by row of `other_deltas` */
};

struct stream_reader {
    struct tree *t;
    struct map item_by_id;
    deltas_list all;
    /* Of the event being read. */
    struct node *holder;
    struct slice data;  /* its JSON, or a copy of that */
    const char *origin; /* where the first byte of `data` stands in the holder */
    LIST(struct claim) claims;
};

/* Where streams in no dialect that we know, such as an agent's own, keep their pieces. */
static const struct {
    const char *key, *beside;
} other_deltas[] = {{"delta"}, {"textDelta"}, {"response", "done"}};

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
    }
    return item;
}

static struct deltas *deltas_at(struct stream_reader *r, deltas_list *list, size_t index)
{
    while (list->count <= index)
        (void)list_push(r->t->arena, list);
    if (!list->items[index])
        *list_push(r->t->arena, &r->all) = list->items[index] = deltas_new(r->t);
    return list->items[index];
}

static void claim(struct stream_reader *r, struct slice raw, struct node *node)
{
    *list_push(r->t->arena, &r->claims) =
        (struct claim){slice_at(r->origin + (raw.ptr - r->data.ptr), raw.len), node};
}

static void claim_delta(struct stream_reader *r, struct deltas *deltas, const struct json *string)
{
    struct slice raw = slice_between(string->raw, 1, string->raw.len - 1);
    claim(r, raw, deltas_add(r->t, deltas, encoding_decode(r->t->arena, ENCODING_JSON, raw), r->holder));
}

static void claim_other_deltas(struct stream_reader *r, struct item *item, const struct json *event)
{
    for (size_t i = 0; i < COUNT_OF(other_deltas); i++) {
        const struct json *value = json_get(event, other_deltas[i].key);
        if (json_is(value, JSON_STRING) &&
            (!other_deltas[i].beside || json_get(event, other_deltas[i].beside)))
            claim_delta(r, deltas_at(r, &item->others, i), value);
    }
}

static void claim_logprobs(struct stream_reader *r, struct item *item, const struct json *choice)
{
    int64_t index = 0;
    json_to_int(json_get(choice, "index"), &index);
    EACH_JSON (member, choice) {
        if (!member->first || !is_logprobs_key(member->key))
            continue;
        struct deltas *tokens = deltas_at(r, &item->tokens, (size_t)index % MAX_CHOICES);
        struct node *node = logprobs_read(r->t, member, tokens, r->holder);
        if (node)
            claim(r, member->raw, node);
    }
}

static void claim_all(struct stream_reader *r, const struct json *event)
{
    struct item *item = item_of(r, event);
    fragment_list fragments = stream_fragments(item->stream, event);
    EACH (fragment, fragments)
        claim_delta(r, deltas_at(r, &item->texts, fragment->channel), fragment->string);
    if (fragments.count == 0)
        claim_other_deltas(r, item, event);
    else
        claim_logprobs(r, item, event); /* an event without a delta repeats the tokens from the start */
    EACH_JSON (choice, json_get(event, "choices"))
        claim_logprobs(r, item, choice);
    EACH_JSON (choice, json_get(event, "candidates"))
        claim_logprobs(r, item, choice);
}

/* A list of whole messages looks like Ollama's stream, but joining those would run their words together. */
static bool is_whole_message(const struct json *event)
{
    return (json_path(event, "message.content") && !json_get(event, "done")) || json_get(event, "role");
}

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left, *b = right;
    return (a->raw.ptr > b->raw.ptr) - (a->raw.ptr < b->raw.ptr);
}

static void read_event(struct stream_reader *r, struct slice event)
{
    r->claims.count = 0;
    const struct json *json =
        slice_ends_with(slice_trim(r->data), S("}")) ? json_parse(r->t->arena, r->data, NULL) : NULL;
    if (json && !is_whole_message(json))
        claim_all(r, json);
    if (r->claims.count > 1)
        qsort(r->claims.items, r->claims.count, sizeof(struct claim), compare_claims);
    add_json_parts(r->t, r->holder, event, r->claims.items, r->claims.count);
}

static void read_bare_event(struct stream_reader *r, struct slice event)
{
    r->data = event;
    r->origin = event.ptr;
    read_event(r, event);
}

static void finish(struct stream_reader *r)
{
    EACH (deltas, r->all)
        deltas_read(r->t, *deltas);
    map_free(&r->item_by_id);
}

bool open_event_stream(struct tree *t, struct node *node)
{
    struct stream_reader r = {t, .holder = node};
    for (struct slice rest = node->text; rest.len && !node->uninspectable;) {
        struct slice event = sse_next_event(&rest);
        r.data = data_in_place(t->arena, event, &r.origin);
        read_event(&r, event);
    }
    finish(&r);
    return true;
}

/* A document a line, or the array that Gemini streams unless it is asked for events. */
bool open_json_stream(struct tree *t, struct node *node)
{
    struct stream_reader r = {t, .holder = node};
    struct slice rest = node->text;
    while (!node->uninspectable) {
        rest = slice_from(rest, skip_any_of(rest, 0, "[],\x1e \t\r\n"));
        if (!slice_starts_with(rest, S("{")))
            break;
        struct slice event = json_bracket(rest);
        read_bare_event(&r, event);
        rest = slice_from(rest, event.len);
    }
    add_json_parts(t, node, rest, NULL, 0);
    finish(&r);
    return true;
}

void tree_read_series(struct tree *t, const struct slice *texts, struct node **nodes, size_t count)
{
    struct stream_reader r = {t};
    for (size_t i = 0; i < count; i++) {
        r.holder = nodes[i] = arena_new(t->arena, struct node);
        *nodes[i] = (struct node){.text = texts[i], .is_container = true};
        read_bare_event(&r, texts[i]);
        if (r.claims.count == 0) /* no delta, so it may be any container, such as a form */
            nodes[i] = tree_read(t, texts[i], ROLE_TEXT);
    }
    finish(&r);
}
