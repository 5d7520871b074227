/* Base64 wherever it stands. What decodes to text or to a known format is read; ids and hashes stay. */
#include "core/base/codec.h"
#include "core/wire/credential.h"
#include "redact/containers/content.h"

enum {
    SHORTEST_RUN = 12, /* with its padding */
    LONGEST_KEY = 512,
    SHORTEST_LINE = 60,
    SHORTEST_SEALED = 128,
    HEAD_CHARS = 16,
    LONGEST_URI_TYPE = 160,
};

static bool is_base64_char(char c)
{
    return base64_value(c) >= 0;
}

static size_t chars_end(struct slice text, size_t at)
{
    while (at < text.len && is_base64_char(text.ptr[at]))
        at++;
    return at;
}

static size_t padding_end(struct slice text, size_t at)
{
    return skip_any_of(slice_head(text, at + 2), at, "=");
}

static bool has_byte(struct slice text, char byte)
{
    return slice_find_byte(text, byte) != NOT_FOUND;
}

/* Keeps the alphabet, the padding and the line width of the text that it replaces. */
static void write_base64(struct buffer *out, struct slice bytes, struct slice model)
{
    AUTO_BUFFER struct buffer plain = {0};
    base64_encode(&plain, bytes);
    size_t width = chars_end(model, 0);
    struct slice line_break = slice_between(model, width, skip_any_of(model, width, "\r\n"));
    bool unpadded = width == model.len && width % 4;
    bool is_url_safe = has_byte(model, '-') || has_byte(model, '_') ||
                       (unpadded && !has_byte(model, '+') && !has_byte(model, '/'));
    for (size_t i = 0; i < plain.len && !(unpadded && plain.ptr[i] == '='); i++) {
        if (i && width && i % width == 0)
            buffer_add(out, slice_head(line_break, 2));
        char c = plain.ptr[i];
        buffer_add_byte(out, (char)(is_url_safe && c == '+' ? '-' : is_url_safe && c == '/' ? '_' : c));
    }
}

static struct node *read_decoded(struct tree *t, struct slice text, struct buffer *bytes, struct slice type,
                                 struct field field)
{
    return node_around(t, text, read_content(t, buffer_move(bytes, t->arena), type, field), write_base64,
                       text);
}

struct node *read_base64_content(struct tree *t, struct slice text, struct slice type, struct field field)
{
    AUTO_BUFFER struct buffer bytes = {0};
    return base64_decode(&bytes, text) ? read_decoded(t, text, &bytes, type, field) : NULL;
}

static bool has_byte_order_mark(struct slice bytes)
{
    return (slice_starts_with(bytes, S("\xFF\xFE")) && bytes.len > 5 && !bytes.ptr[3] && !bytes.ptr[5]) ||
           (slice_starts_with(bytes, S("\xFE\xFF")) && bytes.len > 5 && !bytes.ptr[2] && !bytes.ptr[4]);
}

static bool starts_as_text(struct slice head)
{
    for (size_t cut = 0; cut < 4 && cut < head.len; cut++)
        if (is_plain_text(slice_head(head, head.len - cut)))
            return true;
    return false;
}

/* The first byte alone rules out most: it is a control character, or cannot start UTF-8. */
static bool may_start_text(struct slice run)
{
    int high = base64_value(run.ptr[0]), low = base64_value(run.ptr[1]);
    int first = high * 4 + low / 16;
    return high < 0 || low < 0 || is_space((char)first) || (first >= ' ' && first < 0x80) || first >= 0xC2;
}

/* Most runs are words or ids, and their first bytes say so. */
static bool decode_readable(struct buffer *bytes, struct slice run)
{
    bytes->len = 0;
    if (run.len < SHORTEST_RUN || (run.len < SURE_RUN && !may_start_text(run)) ||
        !base64_decode(bytes, slice_head(run, HEAD_CHARS)))
        return false;
    struct slice head = buffer_slice(bytes);
    bool is_file = run.len >= SURE_RUN && (is_opaque_format(head) || has_byte_order_mark(head));
    if (!is_file && !starts_as_text(head))
        return false;
    bytes->len = 0;
    if (!base64_decode(bytes, run))
        return false;
    struct slice all = buffer_slice(bytes);
    return is_file || is_plain_text(all) ||
           (slice_starts_with(all, S("--")) && slice_find_nocase(all, S("\ncontent-")) != NOT_FOUND);
}

/* A key or a name may decode to text too, so a short run is also read as it stands. */
struct readings {
    struct node *plain, *decoded;
};

static bool is_one_value(const struct node *plain)
{
    EACH (found, plain->findings)
        if ((found->span.end - found->span.start) * 4 >= plain->text.len * 3)
            return true;
    return false;
}

static void settle_readings(struct tree *t, struct node *node)
{
    const struct readings *r = node->state;
    node_changes(t, r->plain);
    bool as_it_stands = is_one_value(r->plain) || (!node_changes(t, r->decoded) && node->text.len < SURE_RUN);
    node->inner = as_it_stands ? r->plain : r->decoded;
    node_lift_edits(t, node, &(struct part){node->text, .node = node->inner});
}

static struct node *read_both_ways(struct tree *t, struct node *decoded)
{
    if (decoded->text.len > LONGEST_KEY)
        return decoded;
    enum role role = decoded->text.len < SURE_RUN ? ROLE_TEXT : ROLE_LABEL;
    struct readings *readings = arena_new(t->arena, struct readings);
    *readings = (struct readings){tree_read_plain(t, decoded->text, role), decoded};
    struct node *node = arena_new(t->arena, struct node);
    *node = *decoded;
    node->settle = settle_readings;
    node->state = readings;
    return node;
}

struct finder {
    struct tree *t;
    struct node *node;
    size_t taken; /* all before this is in parts */
    struct buffer bytes;
};

static void take(struct finder *f, struct span run, struct node *child)
{
    struct slice text = f->node->text;
    if (run.start > f->taken)
        part_add(f->t, f->node, slice_between(text, f->taken, run.start), ENCODING_NONE, ROLE_TEXT);
    part_attach(f->t, f->node, span_text(text, run), ENCODING_NONE, child);
    f->taken = run.end;
}

static bool try_run(struct finder *f, struct span run)
{
    struct slice text = span_text(f->node->text, run);
    if (!decode_readable(&f->bytes, text))
        return false;
    bool is_text =
        !is_opaque_format(buffer_slice(&f->bytes)) && !is_opaque_placeholder(buffer_slice(&f->bytes));
    struct field field = {text.len == f->node->text.len ? f->node->field.role : ROLE_TEXT};
    struct node *decoded = read_decoded(f->t, text, &f->bytes, S(""), field);
    take(f, run, is_text ? read_both_ways(f->t, decoded) : decoded);
    return true;
}

/* The media type in the "data:TYPE;base64," that ends at `at`. */
static bool follows_data_uri(struct slice text, size_t at, struct slice *type)
{
    struct slice before = slice_between(text, at - min_size(at, LONGEST_URI_TYPE), at);
    if (!slice_ends_with_nocase(before, S(";base64,")))
        return false;
    before.len -= strlen(";base64,");
    *type = slice_from(before, slice_find_last_byte(before, ':') + 1);
    return true;
}

/* Such a run goes whole, whatever it decodes to. */
static bool is_announced_credential(struct slice text, size_t at)
{
    struct slice cue = span_text(text, word_before(text, at));
    return cue.len && (slice_is_one_of(cue, "bearer basic") || is_credential_name(cue));
}

/* Takes in further lines while they are as wide as the first. `full_end` is where the last such ends. */
static size_t wrapped_end(struct slice text, struct span first, size_t *full_end)
{
    size_t width = first.end - first.start, end = *full_end = first.end;
    while (width >= SHORTEST_LINE && width % 4 == 0) {
        size_t start = end + (byte_at(text, end) == '\r');
        if (byte_at(text, start++) != '\n')
            break;
        size_t next = chars_end(text, start);
        if (next == start || next - start > width || slice_starts_with(slice_from(text, start), S("--")))
            break;
        end = next;
        if (next - start < width)
            break;
        *full_end = end;
    }
    return padding_end(text, end);
}

/* A path's slashes are base64 characters too. */
static void try_segments(struct finder *f, struct span run)
{
    struct slice text = f->node->text;
    for (size_t at = run.start; at < run.end;) {
        struct slice rest = slice_between(text, at, run.end);
        size_t len = slice_cut(&rest, '/').len;
        if (len < run.end - run.start && len >= SHORTEST_RUN &&
            (len >= SURE_RUN || run.end - run.start < LONGEST_KEY))
            try_run(f, (struct span){at, at + len});
        at += len + 1;
    }
}

/* Returns where to look next. */
static size_t examine(struct finder *f, struct span line)
{
    struct slice text = f->node->text, type;
    size_t full_end;
    struct span run = {line.start, wrapped_end(text, line, &full_end)};
    if (follows_data_uri(text, run.start, &type)) {
        struct slice coded = span_text(text, run);
        struct node *child = read_base64_content(f->t, coded, type, (struct field){0});
        take(f, run, child ? child : read_opaque(f->t, coded)); /* it was cut off */
    } else if (run.start && decode_readable(&f->bytes, slice_head(span_text(text, line), HEAD_CHARS)) &&
               run.end - run.start <= LONGEST_KEY && is_announced_credential(text, run.start)) {
        take(f, run, tree_read(f->t, span_text(text, run), ROLE_SECRET));
    } else if (!try_run(f, run) && !(full_end < run.end && try_run(f, (struct span){run.start, full_end}))) {
        try_segments(f, run);
    }
    return run.end;
}

bool open_base64_runs(struct tree *t, struct node *node)
{
    struct finder f = {t, node};
    struct slice text = node->text;
    for (size_t at = 0; at < text.len && !node->uninspectable;) {
        size_t end = chars_end(text, at);
        at = end - at + 2 >= SHORTEST_RUN ? examine(&f, (struct span){at, end}) : end + 1;
    }
    buffer_free(&f.bytes);
    if (f.taken && f.taken < text.len)
        part_add(t, node, slice_from(text, f.taken), ENCODING_NONE, ROLE_TEXT);
    return f.taken > 0;
}

/* It starts as a path does. */
bool open_base64_jpeg(struct tree *t, struct node *node)
{
    return slice_starts_with(node->text, S("/9j/")) && open_base64_runs(t, node);
}

static bool holds_media(struct slice key, struct slice outer_key)
{
    if (slice_is_one_of(key, "data payload"))
        return slice_is_one_of(outer_key,
                               "audio input_audio inline_data inlineData source media media_chunks "
                               "mediaChunks video image");
    return slice_is_one_of(key, "audio audio_base64 audioContent b64_json file_data");
}

/* Unlike a path or an id, it is padded, or long and with capitals. */
static bool looks_encoded(struct slice text)
{
    size_t capital = 0;
    while (capital < text.len && !is_upper(text.ptr[capital]))
        capital++;
    return slice_ends_with(text, S("=")) ||
           (text.len % 4 == 0 && text.len >= SHORTEST_LINE && capital < text.len);
}

struct node *read_base64_field(struct tree *t, struct slice raw, struct slice key, struct slice outer_key)
{
    if (raw.len < SURE_RUN)
        return NULL;
    bool is_media = holds_media(key, outer_key);
    bool is_sealed =
        raw.len >= SHORTEST_SEALED &&
        slice_is_one_of(key, "signature thoughtSignature thought_signature encrypted_content embedding");
    if (!is_media && !is_sealed)
        return NULL;
    struct slice text = encoding_decode(t->arena, ENCODING_JSON, raw);
    if (is_media)
        return looks_encoded(text) ? read_base64_content(t, text, S(""), (struct field){0}) : NULL;
    /* The provider checks its state byte for byte, so a chance match with a name must not touch it. */
    AUTO_BUFFER struct buffer bytes = {0};
    if (decode_readable(&bytes, text) || !base64_decode(&bytes, text))
        return NULL;
    struct node *node = arena_new(t->arena, struct node);
    *node = (struct node){.text = text, .is_container = true};
    *list_push(t->arena, &t->sealed) = text;
    return node;
}
