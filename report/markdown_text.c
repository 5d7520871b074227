#include "report/markdown_text.h"

#include "report/words.h"

enum { MAX_TEXT_BYTES = 600 };

static void add_fence(struct buffer *out, size_t len)
{
    while (len--)
        buffer_add_byte(out, '`');
}

static void add_span(struct buffer *out, struct slice visible)
{
    size_t longest = 0;
    for (size_t i = 0, run = 0; i < visible.len; i++) {
        run = visible.ptr[i] == '`' ? run + 1 : 0;
        longest = max_size(longest, run);
    }
    if (visible.len == 0)
        return;
    if (slice_ends_with(buffer_slice(out), S("`")))
        buffer_add_byte(out, ' ');
    struct slice padding = longest ? S(" ") : S("");
    add_fence(out, longest + 1);
    buffer_add(out, padding);
    /* A bar ends a cell even in code, and parsers disagree on one that follows backslashes. */
    for (size_t i = 0; i < visible.len; i++)
        buffer_add(out, visible.ptr[i] == '|' ? S("\\x7c") : slice_at(visible.ptr + i, 1));
    buffer_add(out, padding);
    add_fence(out, longest + 1);
}

void markdown_add_code(struct buffer *out, struct slice text)
{
    AUTO_BUFFER struct buffer visible = {0};
    add_visible_head(&visible, text, MAX_TEXT_BYTES);
    add_span(out, buffer_slice(&visible));
}

/* Seven of them may be taken for a commit. */
static bool has_hash(struct slice word)
{
    size_t run = 0;
    for (size_t i = 0; i < word.len && run < 7; i++)
        run = hex_value(word.ptr[i]) >= 0 ? run + 1 : 0;
    return run == 7;
}

static bool is_plain_word(struct slice word, bool starts_line)
{
    size_t digits = 0;
    for (size_t i = 0; i < word.len; i++) {
        char c = word.ptr[i];
        bool is_last = i + 1 == word.len, after_digit = i > 0 && is_digit(word.ptr[i - 1]);
        bool is_plain = is_alnum(c) || (uint8_t)c >= 0x80 ||
                        slice_find_byte(S(",;%()'\"?^"), c) != NOT_FOUND ||
                        ((c == '.' || c == ':') && (is_last || after_digit)) ||
                        ((c == '-' || c == '=') && !(starts_line && i == 0));
        bool numbers_a_list = starts_line && is_last && digits == i && (c == '.' || c == ')');
        if (!is_plain || numbers_a_list)
            return false;
        digits += is_digit(c);
    }
    /* ":100:" fails above, by its first colon. */
    return !has_hash(word) && slice_find_nocase(word, S("gh-")) == NOT_FOUND &&
           slice_find_nocase(word, S("www")) == NOT_FOUND;
}

static void add_word(struct buffer *out, struct slice word, bool starts_line)
{
    if (is_plain_word(word, starts_line)) {
        buffer_add(out, word);
        return;
    }
    size_t len = word.len - (word.len > 1 && slice_find_byte(S(",.:;"), word.ptr[word.len - 1]) != NOT_FOUND);
    add_span(out, slice_head(word, len));
    buffer_add(out, slice_from(word, len));
}

void markdown_add_prose(struct buffer *out, struct slice text)
{
    AUTO_BUFFER struct buffer visible = {0};
    add_visible_head(&visible, text, MAX_TEXT_BYTES);
    struct slice rest = slice_trim(buffer_slice(&visible));
    for (bool is_first = true; rest.len; is_first = false) {
        /* Our own sentences quote commands between backticks. */
        size_t quoted = rest.ptr[0] == '`' ? slice_find_byte(slice_from(rest, 1), '`') : NOT_FOUND;
        if (quoted != NOT_FOUND && quoted > 0) {
            add_span(out, slice_between(rest, 1, quoted + 1));
            rest = slice_from(rest, quoted + 2);
            continue;
        }
        add_word(out, slice_cut(&rest, ' '), is_first);
        if (rest.len)
            buffer_add_byte(out, ' ');
    }
}
