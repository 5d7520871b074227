/* Multipart bodies, and raw emails with their codings (RFC 2045 to 2047, and 7578). */
#include "core/base/codec.h"
#include "redact/containers/content.h"
#include "redact/rules/ruling.h"

enum { LONGEST_BOUNDARY = 200, LINE_WIDTH = 72 };

static void write_quoted(struct buffer *out, struct slice bytes, struct slice model)
{
    struct slice soft_break = slice_contains(model, S("\r\n")) ? S("=\r\n") : S("=\n");
    size_t line_start = out->len;
    for (size_t i = 0; i < bytes.len; i++) {
        char c = bytes.ptr[i], next = byte_at(bytes, i + 1);
        bool ends_line = c == '\n' || (c == '\r' && next == '\n');
        if (!ends_line && out->len - line_start >= LINE_WIDTH) {
            buffer_add(out, soft_break);
            line_start = out->len;
        }
        if (ends_line || (c > ' ' && c <= '~' && c != '=') || (c == ' ' && next && !is_any_of(next, "\r\n")))
            buffer_add_byte(out, c);
        else
            buffer_printf(out, "=%02X", (uint8_t)c);
        if (c == '\n')
            line_start = out->len;
    }
}

struct node *read_quoted_printable(struct tree *t, struct slice text, struct slice type, struct field field)
{
    return node_around(t, text, read_content(t, mime_decode_quoted(t->arena, text), type, field),
                       write_quoted, text);
}

static void write_word(struct buffer *out, struct slice bytes, struct slice charset)
{
    buffer_printf(out, "=?%.*s?b?", FMT(charset));
    base64_encode(out, bytes);
    buffer_add(out, S("?="));
}

/* NULL if there are none. */
static struct node *read_words(struct tree *t, struct slice text, struct field field)
{
    AUTO_BUFFER struct buffer bytes = {0};
    struct slice charset = {0};
    size_t end = mime_decode_words(&bytes, text, &charset);
    if (!end)
        return NULL;
    struct slice type = arena_printf(t->arena, "text/plain;charset=%.*s", FMT(charset));
    return node_around(t, slice_head(text, end), read_content(t, buffer_move(&bytes, t->arena), type, field),
                       write_word, charset);
}

bool open_encoded_words(struct tree *t, struct node *node)
{
    struct slice text = node->text;
    size_t taken = 0;
    for (size_t at = 0, found; (found = slice_find(slice_from(text, at), S("=?"))) != NOT_FOUND;) {
        at += found;
        struct node *words = read_words(t, slice_from(text, at), (struct field){node->field.role});
        if (words) {
            part_add(t, node, slice_between(text, taken, at), ENCODING_NONE, node->field.role);
            part_attach(t, node, words->text, ENCODING_NONE, words);
            taken = at + words->text.len;
        }
        at = max_size(taken, at + 2);
    }
    if (taken)
        part_add(t, node, slice_from(text, taken), ENCODING_NONE, node->field.role);
    return taken > 0;
}

/* Ana Rossi <ana@corp.test>, "Okafor, Chidi" <chidi@corp.test> */
static void add_mailboxes(struct tree *t, struct node *node, struct slice list)
{
    while (slice_contains(list, S("<"))) {
        struct slice name = slice_cut(&list, '<');
        size_t bare_address = slice_find_last_byte(name, '@');
        size_t start = bare_address == NOT_FOUND ? 0 : bare_address;
        while (start && start < name.len && name.ptr[start] != ',')
            start++;
        part_add(t, node, slice_head(name, start), ENCODING_NONE, ROLE_TEXT);
        name = slice_trim(slice_from(name, skip_any_of(name, start, ", \t\r\n\"")));
        name.len -= slice_ends_with(name, S("\""));
        part_add(t, node, name, ENCODING_NONE, ROLE_PERSON);
        part_add(t, node, slice_cut(&list, '>'), ENCODING_NONE, ROLE_EMAIL);
    }
    part_add(t, node, list, ENCODING_NONE, ROLE_TEXT);
}

/* All but the media type and the boundary, which a chance match must not break. */
static void add_parameters(struct tree *t, struct node *node, struct slice value)
{
    struct slice boundary = header_parameter(value, "boundary");
    slice_cut(&value, ';');
    if (boundary.len) {
        size_t start = (size_t)(boundary.ptr - value.ptr);
        part_add(t, node, slice_head(value, start), ENCODING_NONE, ROLE_TEXT);
        value = slice_from(value, start + boundary.len);
    }
    part_add(t, node, value, ENCODING_NONE, ROLE_TEXT);
}

/* A line break before white space means nothing, and may stand in the middle of a number. */
static struct slice unfolded(struct arena *arena, struct slice value)
{
    AUTO_BUFFER struct buffer out = {0};
    while (value.len)
        buffer_add(&out, slice_cut_line(&value));
    return buffer_move(&out, arena);
}

static void write_as_it_is(struct buffer *out, struct slice bytes, struct slice model UNUSED)
{
    buffer_add(out, bytes);
}

/* RFC 2231 lets a sender cut a parameter anywhere. This drops each "; name*1*=" and so on, to join it again.
 */
static struct slice with_sections_joined(struct arena *arena, struct slice value)
{
    AUTO_BUFFER struct buffer out = {0};
    buffer_add(&out, slice_cut(&value, ';'));
    while (value.len) {
        struct slice parameter = slice_cut(&value, ';'), text = parameter, section = slice_cut(&text, '=');
        slice_cut(&section, '*');
        uint64_t number;
        if (!slice_to_u64(slice_cut(&section, '*'), &number) || number == 0) {
            buffer_add_byte(&out, ';');
            buffer_add(&out, parameter);
            continue;
        }
        bool was_quoted = slice_ends_with(buffer_slice(&out), S("\"")),
             is_quoted = slice_skip(&text, S("\""));
        out.len -= was_quoted;
        buffer_add(&out, slice_head(text, text.len - (is_quoted && text.len)));
        buffer_add(&out, was_quoted ? S("\"") : S(""));
    }
    return buffer_move(&out, arena);
}

static bool open_parameters(struct tree *t, struct node *node)
{
    add_parameters(t, node, node->text);
    return true;
}

static void add_header(struct tree *t, struct node *node, struct slice name, struct slice value)
{
    part_add(t, node, name, ENCODING_NONE, ROLE_LABEL);
    if (slice_is_one_of(name, "content-type content-disposition")) {
        if (slice_contains(value, S("*1"))) {
            struct node *joined =
                tree_read_as(t, with_sections_joined(t->arena, value), SUBJECT_UNKNOWN, open_parameters);
            part_attach(t, node, value, ENCODING_NONE, node_around(t, value, joined, write_as_it_is, value));
        } else {
            add_parameters(t, node, value);
        }
    } else if (slice_is_one_of(name, "from to cc bcc reply-to sender")) {
        add_mailboxes(t, node, value);
    } else if (!slice_is_one_of(name, "content-transfer-encoding mime-version")) {
        bool is_folded = slice_contains(value, S("\n"));
        struct node *child = tree_read_header(t, name, is_folded ? unfolded(t->arena, value) : value);
        if (child && is_folded)
            child = node_around(t, value, child, write_as_it_is, value);
        if (child)
            part_attach(t, node, value, ENCODING_NONE, child);
    }
}

static struct node *read_transferred(struct tree *t, struct slice body, struct slice coding,
                                     struct slice type, struct field field)
{
    if (slice_equal_nocase(coding, S("quoted-printable")))
        return read_quoted_printable(t, body, type, field);
    if (!slice_equal_nocase(coding, S("base64")))
        return read_content(t, body, type, field);
    struct node *node = read_base64_content(t, slice_trim(body), type, field);
    return node ? node : read_opaque(t, slice_trim(body));
}

/* Headers, an empty line and a body. */
static bool open_entity(struct tree *t, struct node *node)
{
    struct slice rest = node->text, name, value, type = {0}, coding = {0}, disposition = {0};
    while (!node->uninspectable && mime_next_header(&rest, &name, &value)) {
        add_header(t, node, name, value);
        if (slice_equal_nocase(name, S("content-type")))
            type = value;
        else if (slice_equal_nocase(name, S("content-transfer-encoding")))
            coding = value;
        else if (slice_equal_nocase(name, S("content-disposition")))
            disposition = value;
    }
    if (!slice_skip(&rest, S("\r\n")))
        slice_skip(&rest, S("\n"));
    struct field field = field_named(header_parameter(disposition, "name"), node->field.subject);
    if (header_parameter(disposition, "filename").len && field.role != ROLE_SECRET)
        field.role = ROLE_TEXT;
    ruling_note_value(t, node, header_parameter(disposition, "name"), rest, ENCODING_NONE);
    struct node *body = read_transferred(t, rest, coding, type, field);
    part_attach(t, node, slice_equal_nocase(coding, S("base64")) ? slice_trim(rest) : rest, ENCODING_NONE,
                body);
    return true;
}

/* The first line, if a part's headers follow it. */
static struct slice leading_delimiter(struct slice text)
{
    struct slice name, value;
    if (!slice_starts_with(text, S("--")))
        return (struct slice){0};
    struct slice line = slice_cut_line(&text);
    bool has_headers =
        mime_next_header(&text, &name, &value) && slice_starts_with_nocase(name, S("content-"));
    bool is_token = line.len > 2 && line.len <= LONGEST_BOUNDARY && slice_find_byte(line, ' ') == NOT_FOUND;
    return has_headers && is_token ? line : (struct slice){0};
}

struct node *read_multipart(struct tree *t, struct slice bytes, struct slice type, struct field field)
{
    struct slice boundary = header_parameter(type, "boundary");
    if (boundary.len > LONGEST_BOUNDARY)
        return NULL;
    struct slice delimiter =
        boundary.len ? arena_printf(t->arena, "--%.*s", FMT(boundary)) : leading_delimiter(bytes);
    size_t at = delimiter.len ? mime_find_delimiter(bytes, 0, delimiter) : bytes.len;
    if (at == bytes.len)
        return NULL;
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = bytes, .is_container = true};
    struct slice preamble = slice_head(bytes, at);
    part_attach(t, node, preamble, ENCODING_NONE, read_content(t, preamble, S(""), (struct field){0}));
    while (at < bytes.len && !node->uninspectable) {
        struct slice part = mime_next_part(bytes, &at, delimiter);
        part_attach(t, node, part, ENCODING_NONE, tree_read_as(t, part, field.subject, open_entity));
    }
    return node;
}

struct node *read_mail(struct tree *t, struct slice bytes, struct slice type, struct field field)
{
    bool is_mail = slice_is_one_of(slice_trim(slice_cut(&type, ';')), "message/rfc822 message/global");
    return is_mail ? tree_read_as(t, bytes, field.subject, open_entity) : NULL;
}

/* A multipart body or a raw email that is quoted in another text. */
bool open_mime(struct tree *t, struct node *node)
{
    if (leading_delimiter(node->text).len)
        return node_adopt(t, node, read_multipart(t, node->text, S(""), node->field));
    bool is_mime = false;
    struct slice rest = node->text, name, value;
    while (mime_next_header(&rest, &name, &value))
        is_mime |= slice_is_one_of(name, "mime-version content-transfer-encoding message-id");
    return is_mime && is_any_of(byte_at(rest, 0), "\r\n") && open_entity(t, node);
}
