/* Where a known name is mentioned, and where the same letters are only a word, a month or a code. */
#include "redact/dates.h"
#include "redact/lexicon.h"
#include "redact/names/model.h"
#include "redact/places/vocabulary.h"
#include "redact/scan.h"

enum { LONGEST_CODE = 3, SHORTEST_COMPOUND = 5, LONGEST_COMPOUND = 32, LONGEST_UNSPACED_NAME = 6 };

/* The end of the piece that starts at `at`: "Mia" of "MiaLi". */
static size_t hump_end(struct slice text, size_t at, size_t end)
{
    bool after_lower = false;
    for (struct glyph g; at < end; at += g.len) {
        g = glyph_at(text, at);
        if (g.upper && after_lower)
            break;
        if (g.class != GLYPH_ACCENT)
            after_lower = !g.upper;
    }
    return at;
}

/* Moves `letters` to the next run of letters in `word`. */
static bool next_letters(struct slice text, struct span word, struct span *letters)
{
    if (letters->end >= word.end)
        return false;
    letters->start = digits_end(text, max_size(letters->end, word.start));
    letters->end = letters_end(text, letters->start);
    return letters->start < word.end && letters->end > letters->start;
}

void recall_names(struct scan *s, struct span word)
{
    struct glyph g;
    for (size_t end = word.start, count = 0;
         count < LONGEST_UNSPACED_NAME && (g = glyph_at(s->text, end)).class == GLYPH_UNSPACED; count++) {
        end += g.len;
        knowledge_recall(s->k, FAMILY_WORD, slice_between(s->text, word.start, end));
    }
    if (word.end - word.start > LONGEST_COMPOUND)
        return;
    for (struct span letters = {0}; next_letters(s->text, word, &letters);) {
        knowledge_recall(s->k, FAMILY_WORD, span_text(s->text, letters));
        for (size_t at = letters.start, end; at < letters.end; at = end) {
            end = hump_end(s->text, at, letters.end);
            if (end - at < letters.end - letters.start)
                knowledge_recall(s->k, FAMILY_WORD, slice_between(s->text, at, end));
        }
    }
}

struct sighting {
    struct span span;
    struct span word; /* that holds it */
    struct value *value;
};

typedef LIST(struct sighting) sighting_list;

static bool sight(struct scan *s, sighting_list *seen, struct span span, struct span word)
{
    struct value *v = knowledge_find_name(s->k, span_text(s->text, span));
    if (v)
        *list_push(s->k->arena, seen) = (struct sighting){span, word, v};
    return v != NULL;
}

/* Finds where each letter starts, with its accents. 0 if there are more than a compound may have. */
static size_t letter_starts(struct slice text, struct span span, size_t starts[LONGEST_COMPOUND])
{
    size_t count = 0;
    for (struct glyph g; span.start < span.end; span.start += g.len) {
        if ((g = glyph_at(text, span.start)).class == GLYPH_ACCENT)
            continue;
        if (count == LONGEST_COMPOUND)
            return 0;
        starts[count++] = span.start;
    }
    return count;
}

/*
 * Two names run together, "miali", or an initial and a name, "jsmith". The shortest is in bytes, because
 * Arabic and Hebrew put "to" or "and" as one letter before a name of three.
 */
static void sight_compound(struct scan *s, sighting_list *seen, struct span span, struct span word)
{
    struct slice letters = span_text(s->text, span);
    uint32_t lengths = s->k->name_lengths[initial_slot(glyph_at(letters, 0))];
    if (!lengths || letters.len < SHORTEST_COMPOUND)
        return;
    size_t starts[LONGEST_COMPOUND], count = letter_starts(s->text, span, starts);
    if (count < 2)
        return;
    for (uint32_t cuts = lengths & ~3U & ((UINT32_C(1) << (count - 1)) - 1); cuts; cuts &= cuts - 1) {
        size_t cut = starts[__builtin_ctz(cuts)];
        struct span first = {span.start, cut}, second = {cut, span.end};
        if (knowledge_find_name(s->k, span_text(s->text, first)) &&
            knowledge_find_name(s->k, span_text(s->text, second)) && !word_is(letters, WORD_COMMON)) {
            sight(s, seen, first, word);
            sight(s, seen, second, word);
            return;
        }
    }
    if (letters.len > SHORTEST_COMPOUND || span.end < word.end)
        sight(s, seen, (struct span){starts[1], span.end}, word);
}

static void sight_in_word(struct scan *s, sighting_list *seen, struct span word)
{
    for (struct span letters = {0}; next_letters(s->text, word, &letters);) {
        if (sight(s, seen, letters, word))
            continue;
        for (struct span hump = {letters.start}; hump.start < letters.end; hump.start = hump.end) {
            hump.end = hump_end(s->text, hump.start, letters.end);
            bool is_whole = hump.start == letters.start && hump.end == letters.end;
            if (is_whole || !sight(s, seen, hump, word))
                sight_compound(s, seen, hump, word);
        }
    }
}

static const struct value *identity(const struct value *v)
{
    return v->surrogate ? v->surrogate : v;
}

/* "Will Brown", "LI/MIA" and "mia_li", but not "Mia will". */
static bool form_one_name(struct slice text, const struct sighting *a, const struct sighting *b)
{
    struct slice gap = slice_between(text, a->span.end, b->span.start);
    if (identity(a->value) == identity(b->value))
        return false;
    if (gap.len == 0 || (gap.len == 1 && is_any_of(gap.ptr[0], "_.")))
        return true;
    bool initial =
        gap.len <= 4 && gap.len >= 3 && gap.ptr[0] == ' ' && is_upper(gap.ptr[1]) && !is_alpha(gap.ptr[2]);
    return (initial || slice_equal(gap, S(", ")) || (gap.len == 1 && is_any_of(gap.ptr[0], " -/+"))) &&
           letter_case_of(span_text(text, a->span)) == letter_case_of(span_text(text, b->span));
}

static bool is_month_of_date(struct slice text, struct span span)
{
    if (!month_named(span_text(text, span)))
        return false;
    struct span before = word_before(text, span.start);
    return (byte_at(text, span.end) == ' ' && is_digit(byte_at(text, span.end + 1))) ||
           (before.end + 1 == span.start && before.end - before.start <= 4 &&
            is_digit(text.ptr[before.start]));
}

static bool starts_sentence(struct slice text, size_t at)
{
    for (size_t skipped = 0; at && skipped < 8 && is_any_of(text.ptr[at - 1], " \t\"'(*#>-"); skipped++)
        at--;
    return at == 0 || is_any_of(text.ptr[at - 1], ".!?\n");
}

static bool is_introduced(struct slice text, struct span span)
{
    struct span before = word_before(text, span.start);
    struct slice cue = span_text(text, before);
    if (slice_equal_nocase(cue, S("is")))
        cue = span_text(text, word_before(text, before.start));
    else if (word_is(cue, WORD_TITLE) ||
             (before.end + 1 == span.start && slice_is_one_of(cue, "hi hello dear named")))
        return true;
    else if (byte_at(text, before.end) != ':')
        return false;
    return slice_is_one_of(cue, "name surname");
}

/* For a capitalised word that is also an ordinary one. */
static bool is_used_as_name(struct slice text, struct span span)
{
    if (month_named(span_text(text, span)) && byte_at(text, span.end) != '\'' &&
        slice_is_one_of(span_text(text, word_before(text, span.start)),
                        "in of on by until since early late mid next last this during through before after"))
        return false;
    if (slice_is_one_of(span_text(text, span), "may will") && byte_at(text, span.end) == ' ' &&
        slice_is_one_of(span_text(text, word_after(text, span.end)), "I we you it"))
        return false;
    if (!starts_sentence(text, span.start) || byte_at(text, span.end) != ' ')
        return true;
    struct slice next = span_text(text, word_after(text, span.end));
    return next.len == 0 || (is_upper(next.ptr[0]) && !word_is(next, WORD_COMMON)) ||
           slice_ends_with(next, S("ed")) ||
           slice_is_one_of(next, "is was has had and here will would can wants needs said says asks paid");
}

/* For a name that is only part of a word: "smith42", but not a chance "Li" in a random id. */
static bool is_built_into_id(struct slice text, const struct sighting *seen, bool ordinary)
{
    struct slice name = span_text(text, seen->span);
    if (name.len > LONGEST_CODE && !ordinary)
        return true;
    size_t digits = seen->word.end - seen->span.end;
    bool hexadecimal = skip_any_of(name, 0, "abcdef") == name.len;
    return seen->span.start == seen->word.start && digits_end(text, seen->span.end) == seen->word.end &&
           name.len >= LONGEST_CODE && digits >= (ordinary ? 3 : 2) && !hexadecimal && !month_named(name) &&
           letter_case_of(name) != CASE_UPPER && !word_is(name, WORD_COMMON);
}

static bool is_name_by_itself(struct slice text, const struct sighting *seen)
{
    struct span span = seen->span;
    struct slice name = span_text(text, span);
    bool ordinary = word_is(name, WORD_COMMON | WORD_NAMESAKE) || flags_of(name) & LISTED_ORDINARY;
    if (span.start != seen->word.start || span.end != seen->word.end)
        return is_built_into_id(text, seen, ordinary);
    enum letter_case letter_case = letter_case_of(name);
    bool is_code = letter_case == CASE_UPPER && name.len <= LONGEST_CODE;
    bool is_markup =
        name.len < LONGEST_CODE && (byte_at(text, span.start - 1) == '<' || byte_at(text, span.end) == '>');
    if (!ordinary && !is_code && !is_markup)
        return true;
    if (byte_at(text, span.end) == '_' && digits_end(text, span.end + 1) > span.end + 3)
        return !is_code && !month_named(name) && !word_is(name, WORD_COMMON);
    return is_introduced(text, span) || (letter_case == CASE_TITLE && is_used_as_name(text, span));
}

void mention_names(struct scan *s)
{
    sighting_list all = {0};
    for (struct span word = {0}; next_word(s->text, &word);)
        sight_in_word(s, &all, word);
    for (size_t i = 0; i < all.count; i++) {
        const struct sighting *seen = &all.items[i];
        /* A street's surrogate keeps "Lane", whoever else is called so. */
        if (s->k->has[KIND_STREET] && terms_of(span_text(s->text, seen->span)) & TERM_GENERIC)
            seen->value->kept = true;
        if (!is_month_of_date(s->text, seen->span) &&
            ((i > 0 && form_one_name(s->text, seen - 1, seen)) ||
             (i + 1 < all.count && form_one_name(s->text, seen, seen + 1)) ||
             is_name_by_itself(s->text, seen)))
            scan_add(s, seen->span, seen->value);
        else if (seen->span.start == seen->word.start && seen->span.end == seen->word.end)
            seen->value->kept = true;
    }
}
