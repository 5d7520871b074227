#include "cli/data_file.h"

#include "core/base/csv.h"
#include "core/base/json.h"
#include "core/base/utf8.h"

#include <fcntl.h>
#include <iconv.h>

struct data_file {
    struct arena *arena;
    const char *path;
    struct slice text;
    struct data_rows *rows;
};

static bool blame(const struct data_file *file, size_t line, struct error *err)
{
    return fail_while(err, "%s:%zu", file->path, line);
}

static bool refuse_row(const struct data_file *file, size_t line, struct error *err)
{
    error_set(err, "a record must hold fields and their values");
    error_hint(err, "write a list of them, such as [{\"id\": 1, \"status\": \"paid\"}]");
    return blame(file, line, err);
}

static void add_row(const struct data_file *file, struct slice json, size_t line)
{
    *list_push(file->arena, &file->rows->list) = (struct data_row){json, line};
}

static size_t count_lines(const char *from, const char *to)
{
    size_t count = 0;
    for (; from < to; from++)
        count += *from == '\n';
    return count;
}

static bool read_bytes_of(struct data_file *file, struct error *err)
{
    enum { STEP_BYTES = 1 << 20 };
    AUTO_BUFFER struct buffer bytes = {0};
    AUTO_CLOSE int fd = open(file->path, O_RDONLY | O_CLOEXEC);
    ssize_t got = -1;
    while (fd >= 0 && (got = read(fd, buffer_reserve(&bytes, STEP_BYTES), STEP_BYTES)) > 0) {
        bytes.len += (size_t)got;
        if (bytes.len > (size_t)DATA_FILE_MAX_MIB << 20) {
            error_set(err, "%s is larger than %d MiB", file->path, DATA_FILE_MAX_MIB);
            return fail_hint(err, "export fewer records");
        }
    }
    if (got < 0) {
        error_set_errno(err, "cannot read the records in %s", file->path);
        return fail_hint(
            err, "'data' names a JSON, JSON Lines, YAML or CSV file, from the configuration's folder");
    }
    file->text = buffer_move(&bytes, file->arena);
    return true;
}

static bool convert(struct data_file *file, const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    size_t left = file->text.len, room = left * 3;
    char *from = (char *)file->text.ptr, *start = arena_bytes(file->arena, room), *to = start;
    bool converted = iconv(converter, &from, &left, &to, &room) != (size_t)-1;
    iconv_close(converter);
    file->text = slice_at(start, (size_t)(to - start));
    return converted;
}

/* Excel saves "Unicode text" in UTF-16, and plain "CSV" in the Windows code page. */
static bool decode(struct data_file *file, struct error *err)
{
    bool is_wide =
        slice_starts_with(file->text, S("\xff\xfe")) || slice_starts_with(file->text, S("\xfe\xff"));
    bool decoded = utf8_is_valid(file->text) || convert(file, is_wide ? "UTF-16" : "WINDOWS-1252");
    file->text = slice_without_bom(file->text);
    if (decoded && slice_find_byte(file->text, '\0') == NOT_FOUND)
        return true;
    error_set(err, "%s is not text", file->path);
    return fail_hint(err, "save a workbook as 'CSV UTF-8', and unpack a file that is compressed");
}

/* An API's answer, saved as it came, has its records in a member such as "data". */
static const struct json *only_list_in(const struct json *object)
{
    const struct json *list = NULL;
    EACH_JSON (member, object) {
        if (!json_is(member, JSON_ARRAY) || !json_is(member->first, JSON_OBJECT))
            continue;
        if (list)
            return NULL;
        list = member;
    }
    return json_get(object, "id") ? NULL : list;
}

static bool read_json(const struct data_file *file, struct error *err)
{
    const struct json *root = json_parse(file->arena, file->text, err);
    if (!root) {
        error_hint(err, "mend the JSON; or, past %d values, save it as JSON Lines", JSON_MAX_VALUES);
        return fail_while(err, "%s", file->path);
    }
    const struct json *list = json_is(root, JSON_ARRAY) ? root : only_list_in(root);
    const char *counted = file->text.ptr;
    size_t line = 1;
    for (const struct json *record = list ? list->first : root; record; record = record->next) {
        line += count_lines(counted, record->raw.ptr);
        counted = record->raw.ptr;
        if (!json_is(record, JSON_OBJECT))
            return refuse_row(file, line, err);
        add_row(file, record->raw, line);
    }
    return true;
}

static bool read_json_lines(const struct data_file *file, struct error *err)
{
    struct slice rest = file->text;
    for (size_t line = 1; rest.len; line++) {
        AUTO_ARENA struct arena scratch = {0};
        struct slice text = slice_trim(slice_cut_line(&rest));
        if (text.len == 0)
            continue;
        if (!json_is(json_parse(&scratch, text, NULL), JSON_OBJECT)) {
            error_set(err, "the line is not one whole JSON object");
            error_hint(err, "JSON Lines has a record on each line, with no comma after it");
            return blame(file, line, err);
        }
        add_row(file, text, line);
    }
    return true;
}

static bool is_json_lines(struct slice text)
{
    AUTO_ARENA struct arena scratch = {0};
    text = slice_trim(text);
    return json_is(json_parse(&scratch, slice_cut_line(&text), NULL), JSON_OBJECT) && text.len;
}

bool data_rows_of_yaml(struct arena *arena, const char *path, const struct yaml *list, struct data_rows *rows,
                       struct error *err)
{
    const struct data_file file = {arena, path, .rows = rows};
    if (list->type != YAML_LIST && list->type != YAML_NULL)
        return refuse_row(&file, list->line, err);
    AUTO_BUFFER struct buffer json = {0};
    EACH_YAML (record, list) {
        if (record->type != YAML_MAP)
            return refuse_row(&file, record->line, err);
        json.len = 0;
        yaml_write_json(&json, record);
        add_row(&file, arena_copy(arena, buffer_slice(&json)), record->line);
    }
    return true;
}

/* What every cell of a column could be. */
enum { COULD_BE_NUMBER = 1, COULD_BE_BOOLEAN = 2 };

/* "007" and "+44" are codes, and a longer number than a double can hold is an id. */
static unsigned types_of(struct slice cell)
{
    enum { MAX_DIGITS = 15 };
    if (slice_is_one_of(cell, "true false"))
        return COULD_BE_BOOLEAN;
    slice_skip(&cell, S("-"));
    bool has_point = slice_contains(cell, S("."));
    struct slice whole = slice_cut(&cell, '.');
    uint64_t unused;
    return slice_to_u64(whole, &unused) && whole.len <= MAX_DIGITS &&
                   (whole.len == 1 || whole.ptr[0] != '0') && (!has_point || slice_to_u64(cell, &unused))
               ? COULD_BE_NUMBER
               : 0;
}

static bool check_header(slice_list header, struct error *err)
{
    EACH (name, header) {
        for (const struct slice *earlier = header.items; name->len && earlier < name; earlier++) {
            if (slice_equal(*earlier, *name)) {
                error_set(err, "columns %td and %td have the same name", earlier - header.items + 1,
                          name - header.items + 1);
                return fail_hint(err, "the first row names the fields, each once");
            }
        }
    }
    return true;
}

static bool narrow_types(slice_list header, slice_list cells, unsigned *types, struct error *err)
{
    for (size_t i = 0; i < cells.count; i++) {
        if (cells.items[i].len == 0)
            continue;
        if (i >= header.count || header.items[i].len == 0) {
            error_set(err, "column %zu has a value, and no name in the first row", i + 1);
            return fail_hint(err, "name the column, or put quotes around a cell that holds the delimiter");
        }
        types[i] &= types_of(cells.items[i]);
    }
    return true;
}

static void write_row(struct buffer *out, slice_list header, slice_list cells, const unsigned *types)
{
    buffer_add_byte(out, '{');
    for (size_t i = 0; i < header.count; i++) {
        struct slice cell = i < cells.count ? cells.items[i] : S("");
        if (header.items[i].len == 0 || (!types && cell.len == 0))
            continue;
        json_write_comma(out);
        json_write_string(out, header.items[i]);
        buffer_add_byte(out, ':');
        if (cell.len == 0)
            buffer_add(out, S("null"));
        else if (!types || !types[i])
            json_write_string(out, cell);
        else
            buffer_add(out, types[i] == COULD_BE_NUMBER    ? cell
                            : to_lower(cell.ptr[0]) == 't' ? S("true")
                                                           : S("false"));
    }
    buffer_add_byte(out, '}');
}

/* Twice: a column's type is known only at its end. */
static bool read_table(const struct data_file *file, bool as_text, struct error *err)
{
    struct csv csv = csv_open(file->text);
    slice_list header = {0}, cells = {0};
    if (!csv_next_row(&csv, file->arena, &header, err) || !check_header(header, err))
        return blame(file, csv.row_line, err);
    unsigned types[CSV_MAX_COLUMNS];
    for (size_t i = 0; i < CSV_MAX_COLUMNS; i++)
        types[i] = COULD_BE_NUMBER | COULD_BE_BOOLEAN;
    struct csv again = csv;
    do {
        if (!csv_next_row(&csv, file->arena, &cells, err) || !narrow_types(header, cells, types, err))
            return blame(file, csv.row_line, err);
    } while (cells.count);
    AUTO_BUFFER struct buffer json = {0};
    while (csv_next_row(&again, file->arena, &cells, err) && cells.count) {
        json.len = 0;
        write_row(&json, header, cells, as_text ? NULL : types);
        add_row(file, arena_copy(file->arena, buffer_slice(&json)), again.row_line);
    }
    file->rows->is_table = true;
    return true;
}

bool data_file_read(struct arena *arena, const char *path, bool as_text, struct data_rows *rows,
                    struct error *err)
{
    struct data_file file = {arena, path, .rows = rows};
    if (!read_bytes_of(&file, err) || !decode(&file, err))
        return false;
    struct slice start = slice_trim(file.text), suffix = slice_of(strrchr(path, '.'));
    if (start.len == 0) {
        error_set(err, "%s is empty", path);
        return fail_hint(err, "export it again; for a collection without records, write 'data: []'");
    }
    bool is_table = slice_is_one_of(suffix, ".csv .tsv");
    if (slice_is_one_of(suffix, ".yaml .yml") || (!is_table && slice_starts_with(start, S("-")))) {
        const struct yaml *list = yaml_parse(arena, path, file.text, err);
        return list && data_rows_of_yaml(arena, path, list, rows, err);
    }
    if (!is_table && (start.ptr[0] == '[' || start.ptr[0] == '{' || slice_equal_nocase(suffix, S(".json"))))
        return is_json_lines(start) ? read_json_lines(&file, err) : read_json(&file, err);
    return read_table(&file, as_text, err);
}
