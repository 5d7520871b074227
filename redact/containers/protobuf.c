/* Protocol Buffers without a schema, where a string, a message and a packed list all look alike. */
#include "core/wire/protobuf.h"
#include "core/base/utf8.h"
#include "redact/containers/content.h"
#include "redact/tree.h"

enum { SHORT_LIST_BYTES = 16, NEGATIVE_VARINT_BYTES = 10 };

static bool looks_like_utf16(struct slice bytes)
{
    for (size_t i = 0; i + 4 < bytes.len; i++)
        if (is_alnum(bytes.ptr[i]) && !bytes.ptr[i + 1] && is_alnum(bytes.ptr[i + 2]) && !bytes.ptr[i + 3] &&
            is_alnum(bytes.ptr[i + 4]))
            return true;
    return false;
}

static bool looks_like_legacy_text(struct slice bytes)
{
    size_t plain = 0;
    for (size_t i = 0; i < bytes.len; i++)
        plain += is_alnum(bytes.ptr[i]) || is_any_of(bytes.ptr[i], " .,@-");
    return plain * 4 > bytes.len * 3;
}

/* Half of all noise reads as varints, but its numbers differ in size as those of a real list seldom do. */
static bool is_varint_list(struct slice bytes)
{
    size_t len = 0, shortest = NEGATIVE_VARINT_BYTES, longest = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        uint8_t byte = (uint8_t)bytes.ptr[i];
        if (++len > NEGATIVE_VARINT_BYTES || (len > 1 && byte == 0))
            return false;
        if (byte & 0x80)
            continue;
        if (byte && len < NEGATIVE_VARINT_BYTES) {
            shortest = min_size(shortest, len);
            longest = max_size(longest, len);
        }
        len = 0;
    }
    return len == 0 && (bytes.len <= SHORT_LIST_BYTES || longest <= shortest + 2);
}

/* The top byte of each is that of a modest integer, or the exponent of an everyday float. */
static bool is_fixed_list(struct slice bytes, size_t width)
{
    for (size_t i = width - 1; i < bytes.len; i += width) {
        uint8_t top = (uint8_t)bytes.ptr[i], exponent = top & 0x7F;
        if (exponent != 0 && top != 0xFF && (exponent < 0x2C || exponent > 0x4F))
            return false;
    }
    return bytes.len % width == 0;
}

static bool is_packed_numbers(struct slice bytes)
{
    return !looks_like_legacy_text(bytes) &&
           (is_varint_list(bytes) || is_fixed_list(bytes, 4) || is_fixed_list(bytes, 8));
}

static void settle_message(struct tree *t, struct node *node)
{
    AUTO_BUFFER struct buffer length = {0};
    EACH (part, node->parts) {
        if (!node_changes(t, part->node))
            continue;
        length.len = 0;
        protobuf_write_varint(&length, node_rewritten_len(part->node));
        node_replace(t, node, slice_at(part->raw.ptr - part->prefix_len, part->prefix_len),
                     buffer_slice(&length));
        node_lift_edits(t, node, part);
    }
}

/* The entry of a map has the only field name that the wire ever shows. */
static enum role role_of_entry(struct slice message)
{
    struct protobuf_field key, value;
    if (!protobuf_next(&message, &key) || !protobuf_next(&message, &value) || message.len ||
        key.number != 1 || value.number != 2 || key.bytes.len == 0)
        return ROLE_TEXT;
    for (size_t i = 0; i < key.bytes.len; i++)
        if (!is_alnum(key.bytes.ptr[i]) && !is_any_of(key.bytes.ptr[i], "_-."))
            return ROLE_TEXT;
    enum role role = field_named(key.bytes, SUBJECT_UNKNOWN).role;
    return role > ROLE_LABEL && role != ROLE_BARE_NAME ? role : ROLE_TEXT;
}

static open_container open_field;

static bool open_message(struct tree *t, struct node *node)
{
    node->settle = settle_message;
    enum role entry_role = role_of_entry(node->text);
    struct slice rest = node->text;
    struct protobuf_field field;
    for (const char *tag = rest.ptr; !node->uninspectable && protobuf_next(&rest, &field); tag = rest.ptr) {
        if (field.bytes.len == 0)
            continue;
        while ((uint8_t)*tag & 0x80)
            tag++;
        enum role role = !entry_role ? node->field.role : field.number == 2 ? entry_role : ROLE_TEXT;
        struct node *child = tree_read_field(t, field.bytes, (struct field){role}, open_field);
        part_attach(t, node, field.bytes, ENCODING_NONE, child)->prefix_len =
            (uint8_t)(field.bytes.ptr - tag - 1);
    }
    return true;
}

/* Whether `wide` changes some of the text under each edit of `narrow`. */
static bool edits_cover(const struct node *wide, const struct node *narrow)
{
    size_t i = 0;
    EACH (edit, narrow->edits) {
        while (i < wide->edits.count && wide->edits.items[i].span.end < edit->span.end)
            i++;
        if (i == wide->edits.count || wide->edits.items[i].span.start >= edit->span.end)
            return false;
    }
    return true;
}

/* Reading it as a message keeps the lengths right, but only if that hides every known value in the text. */
static void settle_either(struct tree *t, struct node *node)
{
    const struct part *text = &node->parts.items[0], *message = &node->parts.items[1];
    node_changes(t, text->node);
    struct slice first_word = slice_head(node->text, letters_end(node->text, 0));
    bool is_text = first_word.len > 2 && knowledge_find(t->k, FAMILY_WORD, first_word);
    if (!is_text)
        node_changes(t, message->node);
    if (is_text || !edits_cover(message->node, text->node))
        node_lift_edits(t, node, text);
    else
        node_lift_edits(t, node, message);
}

/* Text that parses by chance mostly reads as numbers, and seldom starts as field 1 does, with a line feed. */
static bool is_likelier_a_message(struct slice bytes)
{
    bool only_strings = true;
    struct protobuf_field field;
    for (struct slice rest = bytes; protobuf_next(&rest, &field);)
        only_strings &= field.type == PROTOBUF_BYTES;
    return only_strings || byte_at(bytes, 0) == '\n';
}

/* False for text, which is then read as any other. */
bool open_protobuf(struct tree *t, struct node *node)
{
    bool is_message = protobuf_is_message(node->text);
    if (!is_plain_text(node->text)) {
        node->uninspectable = !is_message;
        return !is_message || open_message(t, node);
    }
    if (!is_message || !is_likelier_a_message(node->text))
        return false;
    node->settle = settle_either;
    /* The text teaches nothing, since a length may be a letter that clings to the word after it. */
    struct node *text = arena_new(t->arena, struct node);
    text->text = node->text;
    part_attach(t, node, node->text, ENCODING_NONE, text);
    part_attach(t, node, node->text, ENCODING_NONE,
                tree_read_field(t, node->text, node->field, open_message));
    return true;
}

static bool open_field(struct tree *t, struct node *node)
{
    struct slice bytes = node->text;
    if (is_plain_text(bytes) || protobuf_is_message(bytes))
        return open_protobuf(t, node);
    bool is_utf16 = looks_like_utf16(bytes);
    if (!is_utf16 && utf8_is_valid(bytes))
        return false;
    node->uninspectable = is_utf16 || !is_packed_numbers(bytes);
    return true;
}
