#include "cli/person.h"

#include "cli/terminal.h"
#include "core/base/utf8.h"

enum { MAX_LIST_BYTES = 1024 * 1024 };

static bool add_value(struct finder *finder, struct slice value, struct error *err)
{
    if (utf8_is_valid(value) && finder_add(finder, value))
        return true;
    error_set(err, "a value to look for is not UTF-8, or has no letter or digit");
    return fail_hint(
        err, "give an email address, a phone number or a name, or - to read them from standard input");
}

static bool add_lines(struct finder *finder, word_list paths, struct error *err)
{
    EACH (path, paths)
        if (strcmp(*path, "-") == 0)
            return fail(err, "standard input cannot give both the cases and the values to look for");
    if (isatty(STDIN_FILENO))
        fputs("Type one value on each line, and then Ctrl-D.\n", stderr);
    AUTO_BUFFER struct buffer text = {0};
    text.len = fread(buffer_reserve(&text, MAX_LIST_BYTES + 1), 1, MAX_LIST_BYTES + 1, stdin);
    if (ferror(stdin))
        return fail_errno(err, "cannot read standard input");
    if (text.len > MAX_LIST_BYTES)
        return fail(err, "the values on standard input take more than 1 MiB");
    struct slice rest = slice_without_bom(buffer_slice(&text));
    if (slice_trim(rest).len == 0)
        return fail(err, "standard input holds no value to look for");
    for (size_t number = 1; rest.len; number++) {
        struct slice line = slice_trim(slice_cut_line(&rest));
        if (line.len && !add_value(finder, line, err))
            return fail_while(err, "line %zu of standard input", number);
    }
    return true;
}

struct finder *person_finder(word_list values, word_list paths, const struct key *key, struct error *err)
{
    struct finder *finder = finder_new(key);
    EACH (value, values) {
        if (strcmp(*value, "-") == 0 ? !add_lines(finder, paths, err)
                                     : !add_value(finder, slice_of(*value), err)) {
            finder_free(finder);
            return NULL;
        }
    }
    return finder;
}

bool person_fail_unchecked(uint64_t count, struct error *err)
{
    error_set(err, "%s case%s could not be checked, having been redacted under another key",
              count_text(count).text, plural(count));
    return fail_hint(err,
                     "give that key with --key-file or " KEY_VARIABLE ", for the files of one key at a time");
}
