/*
 * Log probabilities. Their tokens are redacted as one text. A token that changes is written again, with its
 * bytes, and loses its id and its alternatives, which would spell the original.
 */
#include "redact/containers/deltas.h"

typedef LIST(struct node *) node_list;

struct token {
    const struct json *entry;
    struct node *piece;
    node_list asides; /* every other text in the entry */
};

struct logprobs {
    struct tree *t;
    struct deltas *spelling;
    struct node *holder;
    LIST(struct token) tokens;
    node_list asides;         /* every text outside the entries */
    bool tokens_are_separate; /* no list beside them repeats them, so each can be changed alone */
};

bool is_logprobs_key(struct slice key)
{
    return slice_equal(key, S("logprobs")) || slice_equal(key, S("logprobsResult"));
}

static struct slice spelled_by(struct arena *arena, const struct json *bytes)
{
    char *text = arena_bytes(arena, bytes->count);
    size_t len = 0;
    EACH_JSON (byte, bytes) {
        int64_t value = 0;
        json_to_int(byte, &value);
        text[len++] = (char)value;
    }
    return slice_at(text, len);
}

static void add_aside(struct logprobs *l, node_list *asides, struct slice text)
{
    struct node *node = tree_read(l->t, text, ROLE_SCRAP);
    l->holder->uninspectable |= node->uninspectable;
    *list_push(l->t->arena, asides) = node;
}

static void read_asides(struct logprobs *l, node_list *asides, const struct json *value)
{
    if (value->type == JSON_STRING)
        add_aside(l, asides, json_text(l->t->arena, value));
    if (value->type == JSON_ARRAY && slice_equal(value->key, S("bytes")))
        add_aside(l, asides, spelled_by(l->t->arena, value));
    EACH_JSON (child, value) {
        if (child->key.len && !slice_is_one_of(child->key, "token logprob bytes top_logprobs"))
            add_aside(l, asides, json_key(l->t->arena, child));
        read_asides(l, asides, child);
    }
}

static void read_token(struct logprobs *l, const struct json *entry)
{
    struct arena *arena = l->t->arena;
    /* Only the bytes are exact, where a token is part of a character. */
    const struct json *bytes = json_get(entry, "bytes");
    const struct json *string = entry->type == JSON_STRING ? entry : json_get(entry, "token");
    struct slice text = json_is(bytes, JSON_ARRAY) ? spelled_by(arena, bytes) : json_text(arena, string);
    struct token token = {entry, deltas_add(l->t, l->spelling, text, l->holder)};
    read_asides(l, &token.asides, entry);
    *list_push(arena, &l->tokens) = token;
    l->tokens_are_separate &= entry->type == JSON_OBJECT;
}

static bool is_token_list(const struct json *list)
{
    return json_is(list, JSON_ARRAY) &&
           (json_get(list->first, "token") ||
            (json_is(list->first, JSON_STRING) && slice_equal(list->key, S("tokens"))));
}

static void read_member(struct logprobs *l, const struct json *member)
{
    if (is_token_list(member)) {
        EACH_JSON (entry, member)
            read_token(l, entry);
    } else {
        read_asides(l, &l->asides, member);
        l->tokens_are_separate &= !member->first;
    }
}

static bool any_changes(struct tree *t, node_list nodes)
{
    EACH (node, nodes)
        if (node_changes(t, *node))
            return true;
    return false;
}

static void write_entry(struct buffer *out, const struct json *entry, struct slice text)
{
    buffer_add(out, S("{\"token\":"));
    json_write_string(out, text);
    EACH_JSON (member, entry) {
        if (member->type == JSON_NUMBER && slice_is_one_of(member->key, "logprob logProbability")) {
            buffer_printf(out, ",\"%.*s\":%.*s", FMT(member->key), FMT(member->raw));
        } else if (slice_equal(member->key, S("top_logprobs"))) {
            buffer_add(out, S(",\"top_logprobs\":[]"));
        } else if (slice_equal(member->key, S("bytes"))) {
            buffer_add(out, S(",\"bytes\":["));
            for (size_t i = 0; i < text.len; i++)
                buffer_printf(out, "%s%u", i ? "," : "", (uint8_t)text.ptr[i]);
            buffer_add_byte(out, ']');
        }
    }
    buffer_add_byte(out, '}');
}

static void drop(struct tree *t, struct node *node)
{
    node->edits.count = 0;
    node_replace(t, node, node->text, S("null"));
    t->logprobs_dropped++;
}

static void settle_logprobs(struct tree *t, struct node *node)
{
    struct logprobs *l = node->state;
    AUTO_BUFFER struct buffer entry = {0};
    EACH (token, l->tokens) {
        if (!node_changes(t, token->piece) && !any_changes(t, token->asides))
            continue;
        entry.len = 0;
        write_entry(&entry, token->entry, tree_rewrite(t, token->piece, t->arena));
        node_replace(t, node, token->entry->raw, buffer_slice(&entry));
    }
    if ((node->edits.count && !l->tokens_are_separate) || any_changes(t, l->asides))
        drop(t, node);
}

struct node *logprobs_read(struct tree *t, const struct json *value, struct deltas *tokens,
                           struct node *holder)
{
    bool has_tokens = is_token_list(value);
    EACH_JSON (member, value)
        has_tokens |= is_token_list(member);
    if (!has_tokens)
        return NULL;
    struct logprobs *l = arena_new(t->arena, struct logprobs);
    *l = (struct logprobs){t, tokens, holder, .tokens_are_separate = true};
    if (is_token_list(value))
        read_member(l, value);
    else
        EACH_JSON (member, value)
            read_member(l, member);
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = value->raw, .settle = settle_logprobs, .state = l};
    return node;
}

/* Those of a whole reply, or those that were cut off and so cannot be read. */
bool open_logprobs(struct tree *t, struct node *node)
{
    if (!slice_contains(node->text, S("token")))
        return false;
    const struct json *value = json_parse(t->arena, node->text, NULL);
    if (!value) {
        node->settle = drop;
        return true;
    }
    struct deltas *tokens = deltas_new(t);
    struct node *inner = logprobs_read(t, value, tokens, node);
    if (!inner)
        return false;
    deltas_read(t, tokens);
    part_attach(t, node, node->text, ENCODING_NONE, inner);
    return true;
}
