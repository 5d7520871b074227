#include "core/base/csv.h"

static bool is_line_end(char c)
{
    return c == '\n' || c == '\r';
}

static char commonest_delimiter(struct slice text)
{
    static const char delimiters[] = {',', ';', '\t', '|'};
    size_t counts[COUNT_OF(delimiters)] = {0}, best = 0;
    bool quoted = false;
    for (size_t i = 0; i < text.len && (quoted || !is_line_end(text.ptr[i])); i++) {
        quoted ^= text.ptr[i] == '"';
        for (size_t d = 0; d < COUNT_OF(delimiters) && !quoted; d++)
            counts[d] += text.ptr[i] == delimiters[d];
    }
    for (size_t d = 0; d < COUNT_OF(delimiters); d++)
        best = counts[d] > counts[best] ? d : best;
    return delimiters[best];
}

struct csv csv_open(struct slice text)
{
    text = slice_without_bom(text);
    if (slice_starts_with_nocase(text, S("sep=")) && text.len > 5 && is_line_end(text.ptr[5]) &&
        !is_line_end(text.ptr[4]) && text.ptr[4] != '"')
        return (struct csv){slice_from(text, 5), text.ptr[4], .line = 1};
    return (struct csv){text, commonest_delimiter(slice_trim(text)), .line = 1};
}

static void skip_padding(struct csv *csv)
{
    while (csv->rest.len && csv->rest.ptr[0] != csv->delimiter &&
           (csv->rest.ptr[0] == ' ' || csv->rest.ptr[0] == '\t'))
        csv->rest = slice_from(csv->rest, 1);
}

static bool ends_cell(const struct csv *csv, size_t at)
{
    return at == csv->rest.len || csv->rest.ptr[at] == csv->delimiter || is_line_end(csv->rest.ptr[at]);
}

static bool read_quoted(struct csv *csv, struct arena *arena, struct slice *cell, struct error *err)
{
    AUTO_BUFFER struct buffer text = {0};
    for (;;) {
        size_t quote = slice_find_byte(csv->rest, '"');
        if (quote == NOT_FOUND) {
            error_set(err, "a quote is opened and never closed");
            return fail_hint(err, "end the cell with a quote, and write a quote inside it twice");
        }
        for (size_t i = 0; i < quote; i++) {
            char c = csv->rest.ptr[i];
            if (c == '\r' && csv->rest.ptr[i + 1] == '\n')
                continue;
            csv->line += is_line_end(c);
            buffer_add_byte(&text, c);
        }
        csv->rest = slice_from(csv->rest, quote + 1);
        if (!slice_skip(&csv->rest, S("\"")))
            break;
        buffer_add_byte(&text, '"');
    }
    *cell = arena_copy(arena, buffer_slice(&text));
    skip_padding(csv);
    if (ends_cell(csv, 0))
        return true;
    error_set(err, "a cell goes on after its closing quote");
    return fail_hint(err, "put the whole cell in quotes, and write a quote inside it twice");
}

static bool read_cell(struct csv *csv, struct arena *arena, struct slice *cell, struct error *err)
{
    skip_padding(csv);
    if (slice_skip(&csv->rest, S("\"")))
        return read_quoted(csv, arena, cell, err);
    size_t end = 0;
    while (!ends_cell(csv, end))
        end++;
    *cell = slice_trim(slice_head(csv->rest, end));
    csv->rest = slice_from(csv->rest, end);
    return true;
}

bool csv_next_row(struct csv *csv, struct arena *arena, slice_list *cells, struct error *err)
{
    bool is_blank = true;
    while (is_blank && csv->rest.len) {
        cells->count = 0;
        csv->row_line = csv->line;
        do {
            if (cells->count == CSV_MAX_COLUMNS) {
                error_set(err, "a row has more than %d cells", CSV_MAX_COLUMNS);
                return fail_hint(err, "export fewer columns");
            }
            struct slice *cell = list_push(arena, cells);
            if (!read_cell(csv, arena, cell, err))
                return false;
            is_blank = is_blank && cell->len == 0;
        } while (slice_skip(&csv->rest, slice_at(&csv->delimiter, 1)));
        slice_skip(&csv->rest, S("\r"));
        slice_skip(&csv->rest, S("\n"));
        csv->line++;
    }
    cells->count = is_blank ? 0 : cells->count;
    return true;
}
