/* Any input gives an error with a hint, or rows that read back the same once every cell is put in quotes. */
#include "core/base/csv.h"
#include "tests/support/fuzz.h"

static void check_round_trip(struct arena *arena, slice_list cells)
{
    AUTO_BUFFER struct buffer text = {0};
    EACH (cell, cells) {
        buffer_add(&text, text.len ? S(",\"") : S("\""));
        for (size_t i = 0; i < cell->len; i++) {
            if (cell->ptr[i] == '"' ||
                (cell->ptr[i] == '\r' && i + 1 < cell->len && cell->ptr[i + 1] == '\n'))
                buffer_add_byte(&text, cell->ptr[i]);
            buffer_add_byte(&text, cell->ptr[i]);
        }
        buffer_add_byte(&text, '"');
    }
    struct csv csv = csv_open(buffer_slice(&text));
    slice_list again = {0};
    struct error err;
    bool read = csv_next_row(&csv, arena, &again, &err);
    assert(read && again.count == cells.count && csv.rest.len == 0);
    for (size_t i = 0; i < cells.count; i++)
        assert(slice_equal(again.items[i], cells.items[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena arena = {0};
    struct csv csv = csv_open(slice_at(data, size));
    slice_list cells = {0};
    struct error err;
    while (csv_next_row(&csv, &arena, &cells, &err)) {
        if (cells.count == 0)
            return 0;
        assert(cells.count <= CSV_MAX_COLUMNS && csv.row_line < csv.line && csv.row_line <= size);
        check_round_trip(&arena, cells);
    }
    assert(err.hint[0] && csv.row_line > 0);
    return 0;
}
