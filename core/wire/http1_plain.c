#include "core/wire/http1_plain.h"

#include "core/base/lanes.h"

enum { MAX_PLAIN_FIELDS = 64, MAX_LENGTH_DIGITS = 15, MAX_CHUNK_DIGITS = 6, DELETE = 0x7F };

#define LINE_END S("\r\n")

static size_t name_len(struct slice text)
{
    size_t len = 0;
    for (; len + LANES <= text.len; len += LANES) {
        lanes bytes = lanes_at(text.ptr + len);
        lane_flags fits = ((lanes)((bytes | ('a' - 'A')) - 'a') < 26) | ((lanes)(bytes - '0') < 10) |
                          (bytes == '-') | (bytes == '_');
        unsigned others = lanes_mask(~fits);
        if (others)
            return len + first_lane(others);
    }
    while (len < text.len && (is_alnum(text.ptr[len]) || text.ptr[len] == '-' || text.ptr[len] == '_'))
        len++;
    return len;
}

static size_t value_len(struct slice text)
{
    size_t len = 0;
    for (; len + LANES <= text.len; len += LANES) {
        lanes bytes = lanes_at(text.ptr + len);
        unsigned controls = lanes_mask((bytes < ' ') | (bytes == DELETE));
        if (controls)
            return len + first_lane(controls);
    }
    while (len < text.len && (uint8_t)text.ptr[len] >= ' ' && text.ptr[len] != DELETE)
        len++;
    return len;
}

static bool cut_field(struct slice *rest, struct header *field)
{
    field->name = slice_head(*rest, name_len(*rest));
    *rest = slice_from(*rest, field->name.len);
    if (!field->name.len || !slice_skip(rest, S(":")))
        return false;
    while (slice_skip(rest, S(" ")))
        continue;
    field->value = slice_head(*rest, value_len(*rest));
    *rest = slice_from(*rest, field->value.len);
    return !slice_ends_with(field->value, S(" ")) && slice_skip(rest, LINE_END);
}

/* Only one field may frame a plain message. */
static bool note_framing(struct framing *framing, struct header field)
{
    bool first = framing->kind == FRAMING_UNSTATED;
    if (slice_equal_nocase(field.name, S("content-length"))) {
        framing->kind = FRAMING_LENGTH;
        return first && field.value.len <= MAX_LENGTH_DIGITS && slice_to_u64(field.value, &framing->length);
    }
    if (slice_equal_nocase(field.name, S("transfer-encoding"))) {
        framing->kind = FRAMING_CHUNKS;
        return first && slice_equal(field.value, S("chunked"));
    }
    return true;
}

/* The same part of a copy of `original`, with a NUL after it. */
static struct slice part_of_copy(char *copy, struct slice original, struct slice part)
{
    char *start = copy + (part.ptr - original.ptr);
    start[part.len] = '\0';
    return slice_at(start, part.len);
}

size_t plain_fields_read(struct arena *arena, struct slice bytes, header_list *fields,
                         struct framing *framing)
{
    struct header found[MAX_PLAIN_FIELDS];
    size_t count = 0;
    struct slice rest = bytes;
    *framing = (struct framing){FRAMING_UNSTATED};
    for (; !slice_skip(&rest, LINE_END); count++)
        if (count == MAX_PLAIN_FIELDS || !cut_field(&rest, &found[count]) ||
            !note_framing(framing, found[count]))
            return 0;
    size_t len = bytes.len - rest.len;
    char *copy = memcpy(arena_bytes(arena, len), bytes.ptr, len);
    *fields = (header_list){arena_array(arena, struct header, count), count, count};
    for (size_t i = 0; i < count; i++)
        fields->items[i] = (struct header){part_of_copy(copy, bytes, found[i].name),
                                           part_of_copy(copy, bytes, found[i].value)};
    return len;
}

size_t plain_chunk_read(struct slice bytes, struct slice *data)
{
    size_t digits = 0, size = 0;
    while (digits < min_size(bytes.len, MAX_CHUNK_DIGITS) && hex_value(bytes.ptr[digits]) >= 0)
        size = size << 4 | (size_t)hex_value(bytes.ptr[digits++]);
    struct slice rest = slice_from(bytes, digits);
    if (!digits || !slice_skip(&rest, LINE_END))
        return 0;
    *data = slice_head(rest, size);
    rest = slice_from(rest, size);
    return slice_skip(&rest, LINE_END) ? bytes.len - rest.len : 0;
}
