/* CSV and its kin, with tabs, semicolons or bars. The header row gives each column its role. */
#include "redact/rules/ruling.h"
#include "redact/tree.h"

enum { MAX_COLUMNS = 256, LONGEST_HEADING = 48 };

struct cell {
    struct slice raw;
    bool quoted, ends_row;
    struct slice stray; /* between its closing quote and the delimiter */
};

static struct cell next_cell(struct slice *rest, char delimiter)
{
    struct cell cell = {.quoted = slice_skip(rest, S("\""))};
    size_t end = 0;
    if (cell.quoted) {
        while (end < rest->len && (rest->ptr[end] != '"' || byte_at(*rest, end + 1) == '"'))
            end += rest->ptr[end] == '"' ? 2 : 1;
        cell.raw = slice_head(*rest, end);
        *rest = slice_from(*rest, end + 1);
    }
    for (end = 0; end < rest->len && rest->ptr[end] != delimiter && rest->ptr[end] != '\n';)
        end++;
    *(cell.quoted ? &cell.stray : &cell.raw) = slice_trim(slice_head(*rest, end));
    cell.ends_row = byte_at(*rest, end) != delimiter;
    *rest = slice_from(*rest, end + 1);
    return cell;
}

static char delimiter_of(struct slice text)
{
    for (size_t i = 0; i < text.len && text.ptr[i] != '\n'; i++)
        if (is_any_of(text.ptr[i], ",;\t|"))
            return text.ptr[i];
    return ',';
}

struct layout {
    char delimiter;
    size_t columns;
    enum role roles[MAX_COLUMNS];
    struct slice names[MAX_COLUMNS];
    bool is_plain;    /* no heading looks like data or like prose */
    bool is_personal; /* some column is */
};

static bool is_heading(struct slice text)
{
    for (size_t i = 0; i < text.len; i++)
        if (i == LONGEST_HEADING || is_any_of(text.ptr[i], "@:={<\"!"))
            return false;
    return !is_digit(byte_at(text, 0));
}

/* Returns the rows below it. */
static struct slice read_header(struct layout *h, struct slice text, enum subject subject, bool declared)
{
    h->delimiter = delimiter_of(text);
    h->columns = 0;
    h->is_plain = true;
    h->is_personal = false;
    enum role bare_name = ROLE_TEXT;
    for (struct cell cell = {0}; !cell.ends_row && h->columns < MAX_COLUMNS && (declared || h->is_plain);) {
        bool spaced = h->delimiter == ',' && byte_at(text, 0) == ' ';
        cell = next_cell(&text, h->delimiter);
        h->is_plain &= !spaced && is_heading(cell.raw);
        h->names[h->columns] = slice_head(cell.raw, LONGEST_RULED_NAME);
        enum role role = h->roles[h->columns++] = field_named(cell.raw, subject).role;
        h->is_personal |= role > ROLE_LABEL && role != ROLE_BARE_NAME && role != ROLE_PERSON;
        bare_name = role_of_bare_name(bare_name, role);
    }
    for (size_t i = 0; i < h->columns; i++)
        if (h->roles[i] == ROLE_BARE_NAME)
            h->roles[i] = bare_name;
    return text;
}

static void add_cells(struct tree *t, struct node *node, const struct layout *h)
{
    size_t column = 0;
    bool in_header = true;
    for (struct slice rest = slice_without_bom(node->text); rest.len && !node->uninspectable;) {
        struct cell cell = next_cell(&rest, h->delimiter);
        enum role role = !in_header && column < h->columns ? h->roles[column] : ROLE_TEXT;
        bool has_value =
            skip_any_of(cell.raw, 0, "-:") < cell.raw.len; /* not the rule below a Markdown header */
        if (has_value && !in_header && column < h->columns)
            ruling_note_value(t, node, h->names[column], cell.raw,
                              cell.quoted ? ENCODING_CSV : ENCODING_NONE);
        if (has_value)
            part_add(t, node, cell.raw, cell.quoted ? ENCODING_CSV : ENCODING_NONE, role);
        if (cell.stray.len)
            part_add(t, node, cell.stray, ENCODING_NONE, role);
        column = cell.ends_row ? 0 : column + 1;
        in_header &= !cell.ends_row;
    }
}

bool open_table(struct tree *t, struct node *node)
{
    struct layout h;
    read_header(&h, slice_without_bom(node->text), node->field.subject, true);
    add_cells(t, node, &h);
    return true;
}

/* Every row is as wide as the header, but for empty lines and a last one that was cut off. */
static bool is_regular(struct slice rows, const struct layout *h)
{
    size_t whole_rows = 0;
    while (rows.len) {
        size_t width = 1;
        struct cell cell;
        while (!(cell = next_cell(&rows, h->delimiter)).ends_row)
            width++;
        if (width != h->columns && (width > 1 || cell.raw.len) && rows.len)
            return false;
        whole_rows += width == h->columns;
    }
    return whole_rows > 0;
}

bool open_likely_table(struct tree *t, struct node *node)
{
    struct layout h;
    struct slice rows = read_header(&h, slice_without_bom(node->text), node->field.subject, false);
    if (h.columns < 2 || !h.is_plain || !h.is_personal || !is_regular(rows, &h))
        return false;
    add_cells(t, node, &h);
    return true;
}
