/* Streams of events. A model's deltas are joined before they are read, since a value can span several. */
#include "core/wire/dialect.h"
#include "core/wire/sse.h"
#include "redact/containers/content.h"
#include "redact/containers/deltas.h"
#include "redact/containers/echoes.h"

enum { MAX_CHOICES = 128 };

typedef LIST(struct deltas *) deltas_list;

/* The events about one item of a conversation. A socket carries many replies, which all count from 0. */
struct item {
    struct model_stream *stream;
    deltas_list texts;  /* by channel */
    deltas_list tokens; /* by choice */
    deltas_list others; /* by row of `other_deltas` */
};

/* An agent's own stream may keep its pieces under these, or may send whole messages there. */
static const char *const loose_keys[] = {"content", "text", "token", "chunk"};

struct stream_reader {
    struct tree *t;
    struct map item_by_id;
    deltas_list all;
    bool on_socket, in_bedrock_frames;
    struct deltas *loose[COUNT_OF(loose_keys)];
    struct deltas *bare; /* events that are text alone */
    /* Of the event being read. */
    struct node *holder;
    struct slice data;  /* its JSON, or a copy of that */
    const char *origin; /* where the first byte of `data` stands in the holder */
    LIST(struct claim) claims;
    bool stands_alone; /* its like would do more than add pieces to the same texts */
    struct echoes echoes;
};

/* Where streams in no dialect that we know, such as an agent's own, keep their pieces. */
static const struct {
    const char *key, *beside;
} other_deltas[] = {
    {"delta"},
    {"textDelta"},
    {"response", "done"},
    /* Gemini Live. */
    {"serverContent.modelTurn.parts.0.text"},
    {"serverContent.outputTranscription.text"},
    {"serverContent.inputTranscription.text"},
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
        item->stream = (r->in_bedrock_frames ? model_stream_new_bedrock : model_stream_new)(r->t->arena);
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
    *list_push(r->t->arena, &r->echoes.deltas) = (struct delta_site){string, deltas};
    claim(r, raw, deltas_add(r->t, deltas, encoding_decode(r->t->arena, ENCODING_JSON, raw), r->holder));
}

/* Raw sound shows no format, so only the event's type tells. */
static bool claim_sound(struct stream_reader *r, const struct json *event)
{
    const struct json *type = json_get(event, "type"), *delta = json_get(event, "delta");
    if (!type || !json_is(delta, JSON_STRING) || !slice_ends_with(type->raw, S("audio.delta\"")))
        return false;
    r->stands_alone = true;
    struct node *sound =
        read_base64_content(r->t, json_text(r->t->arena, delta), S("audio/pcm"), (struct field){0});
    if (sound)
        claim(r, slice_between(delta->raw, 1, delta->raw.len - 1), sound);
    return sound;
}

static void claim_other_deltas(struct stream_reader *r, struct item *item, const struct json *event)
{
    if (claim_sound(r, event))
        return;
    for (size_t i = 0; i < COUNT_OF(other_deltas); i++) {
        const struct json *value = json_path(event, other_deltas[i].key);
        if (json_is(value, JSON_STRING) &&
            (!other_deltas[i].beside || json_get(event, other_deltas[i].beside)))
            claim_delta(r, deltas_at(r, &item->others, i), value);
    }
    if (json_path(event, "serverContent.turnComplete") || json_path(event, "serverContent.interrupted")) {
        item->others = (deltas_list){0};
        r->stands_alone = true;
    }
    /* The dialects close an item by repeating its text whole. */
    const struct json *type = json_get(event, "type");
    if (type && slice_ends_with(type->raw, S("done\"")))
        return;
    for (size_t i = 0; i < COUNT_OF(loose_keys); i++) {
        const struct json *value = json_get(event, loose_keys[i]);
        if (json_is(value, JSON_OBJECT)) /* as Text Generation Inference has it */
            value = json_get(value, "text");
        if (!json_is(value, JSON_STRING))
            continue;
        if (!r->loose[i])
            r->loose[i] = deltas_new(r->t);
        claim_delta(r, r->loose[i], value);
    }
}

static void end_bare_text(struct stream_reader *r)
{
    if (r->bare)
        deltas_read_if_tokens(r->t, r->bare, ROLE_TEXT, r->on_socket);
    r->bare = NULL;
}

/* Takes the data of `event` as the next piece of a text, unless it is a document or a signal. */
static bool take_bare_text(struct stream_reader *r, struct slice event)
{
    struct slice data = r->data;
    if (data.ptr != r->origin || slice_equal(data, S("[DONE]")) ||
        is_any_of(byte_at(slice_trim(data), 0), "{[")) {
        end_bare_text(r);
        return false;
    }
    if (!data.len)
        return false;
    bool quoted = data.len > 1 && data.ptr[0] == '"' && json_parse(r->t->arena, data, NULL) &&
                  data.ptr[data.len - 1] == '"';
    enum encoding encoding = quoted ? ENCODING_JSON : ENCODING_NONE;
    data = slice_between(data, quoted, data.len - quoted);
    if (!r->bare)
        r->bare = deltas_new(r->t);
    size_t start = (size_t)(data.ptr - event.ptr);
    part_add(r->t, r->holder, slice_head(event, start), ENCODING_NONE, ROLE_TEXT);
    part_attach(r->t, r->holder, data, encoding,
                deltas_add(r->t, r->bare, encoding_decode(r->t->arena, encoding, data), r->holder));
    part_add(r->t, r->holder, slice_from(event, start + data.len), ENCODING_NONE, ROLE_TEXT);
    return true;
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

static void claim_all(struct stream_reader *r, struct item *item, const struct json *event)
{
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

/* Log probabilities are claimed without being deltas, and users' rules look at every event. */
static bool may_repeat(const struct stream_reader *r, const struct item *item)
{
    return !r->stands_alone && r->claims.count == r->echoes.deltas.count && r->data.ptr == r->origin &&
           stream_event_may_repeat(item->stream) && !r->holder->uninspectable && !r->t->ruling;
}

static void read_event(struct stream_reader *r, struct slice event)
{
    r->claims.count = 0;
    r->stands_alone = false;
    echoes_forget(&r->echoes);
    if (take_bare_text(r, event))
        return;
    const struct json *json =
        slice_ends_with(slice_trim(r->data), S("}")) ? json_parse(r->t->arena, r->data, NULL) : NULL;
    struct item *item = json && (r->in_bedrock_frames || !is_whole_message(json)) ? item_of(r, json) : NULL;
    if (item)
        claim_all(r, item, json);
    if (r->claims.count > 1)
        qsort(r->claims.items, r->claims.count, sizeof(struct claim), compare_claims);
    size_t first_part = r->holder->parts.count;
    add_json_parts(r->t, r->holder, event, r->claims.items, r->claims.count);
    /* After a lone CR, an LF would belong to the same event. */
    if (item && may_repeat(r, item) && !slice_ends_with(event, S("\r")))
        echoes_expect(r->t, &r->echoes,
                      (struct read_event){event, json, item->stream, r->holder, first_part});
}

/* Takes an event off `rest` if it is like the last that was read in full. */
static bool take_echo(struct stream_reader *r, struct slice *rest)
{
    size_t len = echoes_fit(&r->echoes, *rest);
    if (len)
        echoes_add(r->t, &r->echoes, r->holder, slice_head(*rest, len));
    *rest = slice_from(*rest, len);
    return len;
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
    for (size_t i = 0; i < COUNT_OF(loose_keys); i++)
        if (r->loose[i])
            deltas_read_if_tokens(r->t, r->loose[i],
                                  field_named(slice_of(loose_keys[i]), SUBJECT_UNKNOWN).role, r->on_socket);
    end_bare_text(r);
    map_free(&r->item_by_id);
}

bool open_event_stream(struct tree *t, struct node *node)
{
    struct stream_reader r = {t, .holder = node};
    for (struct slice rest = node->text; rest.len && !node->uninspectable;) {
        if (take_echo(&r, &rest))
            continue;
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
        if (take_echo(&r, &rest))
            continue;
        struct slice event = json_bracket(rest);
        read_bare_event(&r, event);
        rest = slice_from(rest, event.len);
    }
    add_json_parts(t, node, rest, NULL, 0);
    finish(&r);
    return true;
}

static void read_series(struct stream_reader r, const struct slice *texts, struct node **nodes, size_t count)
{
    struct tree *t = r.t;
    for (size_t i = 0; i < count; i++) {
        if (!has_room(t->k, 0)) {
            nodes[i] = tree_leave_unread(t, texts[i]);
            continue;
        }
        r.holder = nodes[i] = arena_new(t->arena, struct node);
        *nodes[i] = (struct node){.text = texts[i], .is_container = true};
        if (texts[i].len && echoes_fit(&r.echoes, texts[i]) == texts[i].len)
            echoes_add(t, &r.echoes, r.holder, texts[i]);
        else
            read_bare_event(&r, texts[i]);
        if (r.claims.count == 0 && !r.bare) /* no delta, so it may be any container */
            nodes[i] = tree_read(t, texts[i], ROLE_TEXT);
    }
    finish(&r);
}

void tree_read_series(struct tree *t, const struct slice *texts, struct node **nodes, size_t count)
{
    read_series((struct stream_reader){t, .on_socket = true}, texts, nodes, count);
}

void tree_read_bedrock_series(struct tree *t, const struct slice *texts, struct node **nodes, size_t count)
{
    read_series((struct stream_reader){t, .in_bedrock_frames = true}, texts, nodes, count);
}
