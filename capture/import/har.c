/* Cuts a HAR file into its entries. What lies outside them is passed over, and only its brackets count. */
#include "capture/import/formats.h"
#include "core/base/allowance.h"

#include <inttypes.h>

/* The number of brackets that are open directly inside each. */
enum { IN_ROOT = 1, IN_LOG, IN_ENTRIES };

#define EXPORT_AGAIN "export the file again, or mend or remove that entry"

static bool in_entry(const struct har *har)
{
    return har->in_entries && har->depth > IN_ENTRIES;
}

static bool last_word_is(const struct har *har, struct slice word)
{
    return slice_equal(slice_at(har->word, har->word_len), word);
}

/* Returns how many of the bytes belong to the open string. */
static size_t pass_string(struct har *har, struct slice bytes)
{
    size_t len = har->escaped ? 0 : json_plain_span(bytes);
    if (len == 0) {
        len = 1;
        har->in_string = har->escaped || bytes.ptr[0] != '"';
        har->escaped = !har->escaped && bytes.ptr[0] == '\\';
    }
    for (size_t i = 0; har->in_string && i < len && har->word_len < sizeof(har->word); i++)
        har->word[har->word_len++] = bytes.ptr[i];
    return len;
}

static void open_bracket(struct har *har, char bracket)
{
    har->depth++;
    if (har->depth == IN_LOG)
        har->in_log = bracket == '{' && last_word_is(har, S("log"));
    if (har->depth == IN_ENTRIES) {
        har->in_entries = har->in_log && bracket == '[' && last_word_is(har, S("entries"));
        har->saw_entries |= har->in_entries;
    }
}

static bool fail_in_entry(const struct har *har, struct error *err)
{
    error_prefix(err, "entry %" PRIu64 ", which starts on line %" PRIu64, har->entries + 1, har->entry_line);
    return fail_hint(err, EXPORT_AGAIN);
}

static bool keep(struct har *har, struct slice part, struct error *err)
{
    if (har->entry.len + part.len > MAX_ENTRY_BYTES) {
        error_set(err, "it passes the limit of 256 MiB");
        return fail_in_entry(har, err);
    }
    if (!allowance_covers(ENTRY_COPIES * (har->entry.len + part.len))) {
        error_set(err, ENTRY_PAST_BUDGET);
        return fail_in_entry(har, err);
    }
    buffer_add(&har->entry, part);
    return true;
}

static bool take_entry(struct har *har, struct timeline *timeline, struct error *err)
{
    AUTO_ARENA struct arena scratch = {0};
    const struct json *entry = json_parse(&scratch, buffer_slice(&har->entry), err);
    if (!entry)
        error_prefix(err, "counted from there");
    if (!entry || !har_read_entry(timeline, entry, err))
        return fail_in_entry(har, err);
    har->entries++;
    har->entry.len = 0;
    return true;
}

static bool is_misplaced(const struct har *har, char byte)
{
    if (har->depth == 0)
        return byte == '}' || byte == ']';
    return har->in_entries && har->depth == IN_ENTRIES && !is_space(byte) && byte != ',' && byte != '{' &&
           byte != ']';
}

bool har_feed(struct har *har, struct timeline *timeline, struct slice bytes, struct error *err)
{
    size_t entry_at = 0;
    for (size_t at = 0; at < bytes.len;) {
        if (har->in_string) {
            at += pass_string(har, slice_from(bytes, at));
            continue;
        }
        char byte = bytes.ptr[at++];
        if (is_misplaced(har, byte)) {
            error_set(err, "line %" PRIu64 ": what follows entry %" PRIu64 " is not another entry",
                      har->line_feeds + 1, har->entries);
            return fail_hint(err, EXPORT_AGAIN);
        }
        bool at_edge = har->in_entries && har->depth == IN_ENTRIES;
        if (byte == '\n') {
            har->line_feeds++;
        } else if (byte == '"') {
            har->in_string = true;
            har->word_len = 0;
        } else if (byte == '{' || byte == '[') {
            open_bracket(har, byte);
            entry_at = at_edge ? at - 1 : entry_at;
            har->entry_line = at_edge ? har->line_feeds + 1 : har->entry_line;
        } else if (byte == '}' || byte == ']') {
            har->in_entries &= !at_edge;
            if (--har->depth == IN_ENTRIES && har->in_entries &&
                !(keep(har, slice_between(bytes, entry_at, at), err) && take_entry(har, timeline, err)))
                return false;
        }
    }
    return !in_entry(har) || keep(har, slice_from(bytes, entry_at), err);
}

bool har_end(const struct har *har, struct error *err)
{
    if (har->depth) {
        error_set(err, "it is truncated: it ends on line %" PRIu64 ", %s entry %" PRIu64, har->line_feeds + 1,
                  in_entry(har) ? "in the middle of" : "after", har->entries + in_entry(har));
        return fail_hint(err, "export or copy the file again");
    }
    if (har->saw_entries)
        return true;
    error_set(err, "it is JSON, but has no list at log.entries, as HAR does");
    return fail_hint(err, "export it as HAR from the browser's network panel or the proxy");
}
