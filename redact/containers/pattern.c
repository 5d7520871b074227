/* Text whose punctuation is escaped, as in a regular expression or in Markdown: ana\.lee@shop\.test */
#include "redact/tree.h"

static bool is_escape_at(struct slice text, size_t at)
{
    return text.ptr[at] == '\\' && is_any_of(byte_at(text, at + 1), PATTERN_PUNCTUATION);
}

/* Only an address or a number counts, so that the path C:\Users\tom\.ssh keeps its separators. */
bool open_pattern_escapes(struct tree *t, struct node *node)
{
    struct slice text = node->text;
    bool has_escape = false, is_telling = false;
    for (size_t at = 0; at < text.len && !(has_escape && is_telling); at++) {
        if (is_any_of(text.ptr[at], " \t\r\n"))
            has_escape = is_telling = false;
        if (is_escape_at(text, at)) {
            has_escape = true;
            is_telling |= is_digit(byte_at(text, at + 2)) || text.ptr[at + 1] == '@';
        }
        /* \w@ and \S+@ describe addresses, and are none. */
        is_telling |=
            text.ptr[at] == '@' && at >= 2 && is_alnum(text.ptr[at - 1]) && text.ptr[at - 2] != '\\';
    }
    if (has_escape && is_telling)
        part_add(t, node, text, ENCODING_PATTERN, node->field.role);
    return has_escape && is_telling;
}
