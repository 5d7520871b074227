/* Credentials with an inside: JSON Web Tokens, Basic credentials and PEM private keys. Each keeps its form.
 */
#include "core/base/codec.h"
#include "core/base/utf8.h"
#include "redact/tree.h"

enum { MIN_KEY_LINE = 20, MAX_ARMOUR_BYTES = 48 };

static size_t base64_end(struct slice text, size_t at, const char *punctuation)
{
    while (is_alnum(byte_at(text, at)) || is_any_of(byte_at(text, at), punctuation))
        at++;
    return at;
}

/* Empty unless it is the base64 of text. */
static struct slice decoded_text(struct tree *t, struct slice base64)
{
    AUTO_BUFFER struct buffer bytes = {0};
    if (!base64_decode(&bytes, base64) || !utf8_is_valid(buffer_slice(&bytes)))
        return S("");
    return buffer_move(&bytes, t->arena);
}

static void encode_again(struct tree *t, struct node *node, bool for_url)
{
    if (!node_changes(t, node->state))
        return;
    AUTO_BUFFER struct buffer out = {0};
    base64_encode(&out, tree_rewrite(t, node->state, t->arena));
    while (for_url && out.len && out.ptr[out.len - 1] == '=')
        out.len--;
    for (size_t i = 0; for_url && i < out.len; i++)
        out.ptr[i] = (char)(out.ptr[i] == '+' ? '-' : out.ptr[i] == '/' ? '_' : out.ptr[i]);
    node_replace(t, node, node->text, buffer_slice(&out));
}

static void settle_segment(struct tree *t, struct node *node)
{
    encode_again(t, node, true);
}

static void settle_basic(struct tree *t, struct node *node)
{
    encode_again(t, node, false);
}

static void attach_encoded(struct tree *t, struct node *parent, struct slice raw, struct node *inside,
                           void (*settle)(struct tree *t, struct node *node))
{
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = raw,
                          .is_container = true,
                          .uninspectable = inside->uninspectable,
                          .settle = settle,
                          .state = inside};
    part_attach(t, parent, raw, ENCODING_NONE, node);
}

/* The text between envelopes is read as the whole would have been, but a scheme is no secret. */
static void add_surroundings(struct tree *t, struct node *node, size_t start, size_t end)
{
    struct slice text = slice_between(node->text, start, end);
    if (text.len && !slice_is_one_of(slice_trim(text), "bearer token jwt dpop"))
        part_add(t, node, text, ENCODING_NONE, node->field.role);
}

/* Each of these reads an envelope at `start`, with the text since `done`, and returns its end; or 0. */

static size_t add_jwt(struct tree *t, struct node *node, size_t done, size_t start)
{
    struct slice text = node->text;
    if (is_alnum(byte_at(text, start - 1)) || is_any_of(byte_at(text, start - 1), "-_"))
        return 0;
    size_t dot = base64_end(text, start, "-_"), second_dot = base64_end(text, dot + 1, "-_");
    if (byte_at(text, dot) != '.' || byte_at(text, second_dot) != '.')
        return 0;
    struct slice header = slice_between(text, start, dot), payload = slice_between(text, dot + 1, second_dot);
    struct slice parameters = decoded_text(t, header), claims = decoded_text(t, payload);
    if (!parameters.len || !slice_starts_with(claims, S("{")))
        return 0;
    add_surroundings(t, node, done, start);
    attach_encoded(t, node, header, tree_read(t, parameters, ROLE_TEXT), settle_segment);
    attach_encoded(t, node, payload, tree_read_as(t, claims, SUBJECT_PERSON, NULL), settle_segment);
    size_t end = base64_end(text, second_dot + 1, "-_");
    struct slice signature = slice_between(text, second_dot + 1, end);
    /* A strict decoder wants the spare bits of the last character to be zero. */
    signature.len -= signature.len % 4 != 0;
    part_add(t, node, signature, ENCODING_NONE, ROLE_SECRET);
    return end;
}

/* Up to the last long run of base64, so that a key that was cut off goes too, and prose about keys stays. */
static struct span key_body(struct slice text, size_t start)
{
    size_t dashes = slice_find(slice_from(text, start), S("-----"));
    text = slice_head(text, dashes == NOT_FOUND ? text.len : start + dashes);
    struct span body = {0};
    for (size_t at = start; at < text.len;) {
        size_t end = base64_end(text, at, "+/=");
        bool is_last_line = body.end && end > at && (dashes != NOT_FOUND || at - body.end <= 2) &&
                            (dashes != NOT_FOUND || text.ptr[at - 1] == '\n');
        if (end - at >= MIN_KEY_LINE || is_last_line)
            body = (struct span){body.end ? body.start : at, end};
        else if (end > at && body.end)
            break;
        at = end + (byte_at(text, end) == '\\' ? 2 : 1);
    }
    return body;
}

static size_t add_private_key(struct tree *t, struct node *node, size_t done, size_t start)
{
    struct slice text = node->text;
    size_t label = start + strlen("-----BEGIN ");
    size_t label_len = slice_find(slice_between(text, label, label + MAX_ARMOUR_BYTES), S("-----"));
    if (label_len == NOT_FOUND ||
        !slice_contains(slice_between(text, label, label + label_len), S("PRIVATE KEY")))
        return 0;
    size_t opened = label + label_len + strlen("-----");
    struct span body = key_body(text, opened);
    if (!body.end)
        return 0;
    add_surroundings(t, node, done, start);
    part_add(t, node, slice_between(text, opened, body.start), ENCODING_NONE, ROLE_TEXT);
    part_add(t, node, span_text(text, body), ENCODING_NONE, ROLE_PRIVATE_KEY);
    size_t closing = skip_any_of(text, body.end, " \r\n\\rn");
    if (!slice_starts_with(slice_from(text, closing), S("-----END ")))
        return body.end;
    return skip_any_of(text, skip_any_of(text, closing + strlen("-----"), "ABCDEGHIKLNOPRSTVY "), "-");
}

static bool open_user_and_password(struct tree *t, struct node *node)
{
    struct slice password = node->text, user = slice_cut(&password, ':');
    part_add(t, node, user, ENCODING_NONE, slice_contains(user, S("@")) ? ROLE_EMAIL : ROLE_SECRET);
    part_add(t, node, password, ENCODING_NONE, ROLE_SECRET);
    return true;
}

static bool open_basic(struct tree *t, struct node *node)
{
    if (!slice_starts_with_nocase(node->text, S("basic ")))
        return false;
    struct slice raw = slice_trim(slice_from(node->text, strlen("basic "))), pair = decoded_text(t, raw);
    if (!slice_contains(pair, S(":")))
        return false;
    attach_encoded(t, node, raw, tree_read_as(t, pair, SUBJECT_UNKNOWN, open_user_and_password),
                   settle_basic);
    return true;
}

static bool open_each(struct tree *t, struct node *node, struct slice opening,
                      size_t (*add)(struct tree *t, struct node *node, size_t done, size_t start))
{
    size_t done = 0;
    for (size_t at = 0, found; (found = slice_find(slice_from(node->text, at), opening)) != NOT_FOUND;) {
        size_t end = add(t, node, done, at + found);
        done = end ? end : done;
        at = end ? end : at + found + opening.len;
    }
    if (done)
        add_surroundings(t, node, done, node->text.len);
    return done > 0;
}

bool open_envelopes(struct tree *t, struct node *node)
{
    return open_basic(t, node) || open_each(t, node, S("-----BEGIN "), add_private_key) ||
           open_each(t, node, S("eyJ"), add_jwt);
}
