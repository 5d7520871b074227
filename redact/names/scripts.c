/* Names in other spaced scripts than Latin. There is no corpus of them to learn from, so lists and cues do.
 */
#include "redact/names/prose.h"

enum { SHORTEST_STEM_BYTES = 8 };

/* Each follows a space and is followed by one. All are folded. */
static const char introductions[] =
    " зовут звати звуть имя фамилия господин госпожа уважаемый уважаемая пан пані казвам "
    "λένε ονομάζομαι λέγομαι κύριος κύριε κυρία اسمي إسمي السيد السيدة الأستاذ آقای خانم שמי מר גברת "
    "श्री श्रीमती सुश्री ";

static bool is_among(struct slice word, const char *words)
{
    AUTO_BUFFER struct buffer padded = {0};
    buffer_add_byte(&padded, ' ');
    fold(&padded, word);
    buffer_add_byte(&padded, ' ');
    return slice_contains(slice_of(words), buffer_slice(&padded));
}

static struct slice text_at(const struct window *w, int offset)
{
    return span_text(w->text, window_at(w, offset)->span);
}

static bool is_introduced(const struct window *w)
{
    int cue = slice_equal(text_at(w, -1), S(":")) ? -2 : -1;
    if (window_at(w, cue)->type == TOKEN_WORD)
        return slice_is_one_of(text_at(w, cue), "mr mrs ms dr dear name") ||
               (slice_equal(text_at(w, cue), S("is")) && slice_equal_nocase(text_at(w, cue - 1), S("name")));
    if (window_at(w, cue)->type != TOKEN_SCRIPT)
        return false;
    return is_among(text_at(w, cue), introductions) ||
           (slice_equal(text_at(w, cue), S("नाम")) && is_among(text_at(w, cue - 1), " मेरा उसका उनका "));
}

static bool is_listed(const struct window *w, int offset)
{
    return window_at(w, offset)->type == TOKEN_SCRIPT && flags_of(text_at(w, offset)) & LISTED_NAME;
}

/* Slavic and Greek names take endings: "Ивану", "Петровым", "Анне", "Γιώργο". */
static bool is_inflected_name(struct slice word)
{
    static const uint32_t endings[] = {U'а', U'я', U'й', U'ς'};
    uint32_t key = KEY_START;
    for (size_t at = 0; at < word.len;) {
        struct glyph g = glyph_at(word, at);
        at += g.len;
        key = key_add(key, g.folded);
        if (at + g.len < SHORTEST_STEM_BYTES || word.len - at > (size_t)2 * g.len)
            continue;
        for (size_t i = at < SHORTEST_STEM_BYTES; i <= COUNT_OF(endings); i++) {
            const struct entry *entry = entry_of(i ? key_add(key, endings[i - 1]) : key);
            if (entry && entry->flags & LISTED_NAME)
                return true;
        }
    }
    return false;
}

/* In Latin prose, a word that is left in its own script is mostly a name. */
static bool stands_in_latin_prose(const struct window *w)
{
    bool latin = false;
    for (int i = -REACH; i <= REACH; i++) {
        const struct token *t = window_at(w, i);
        if (t->type == TOKEN_SCRIPT && !glyph_at(w->text, t->span.start).upper && !is_listed(w, i))
            return false;
        latin |= t->type == TOKEN_WORD && !t->capital;
    }
    return latin && !slice_is_one_of(text_at(w, -1), "in at near");
}

static bool has_letter_case(struct glyph g)
{
    return g.folded < 0x590; /* Greek, Cyrillic and Armenian */
}

static bool starts_sentence(const struct window *w)
{
    return window_at(w, -1)->type == TOKEN_EDGE || is_any_of(text_at(w, -1).ptr[0], ".!?\n");
}

enum likelihood judge_script_word(const struct window *w)
{
    struct slice word = text_at(w, 0);
    struct glyph first = glyph_at(word, 0);
    if (word.len == first.len)
        return NOT_A_NAME;
    bool listed = is_listed(w, 0);
    if (first.upper) {
        if (is_among(word, introductions))
            return NOT_A_NAME;
        if (listed || is_introduced(w) || stands_in_latin_prose(w))
            return A_NAME;
        if (starts_sentence(w))
            return NOT_A_NAME;
        return is_inflected_name(word) ? A_NAME : NAME_IF_BESIDE_ONE;
    }
    /* Without a capital to go by, a list alone is not enough: many names are also words. */
    if (listed)
        return is_listed(w, 1) || is_introduced(w) || stands_in_latin_prose(w) ? A_NAME : NAME_IF_BESIDE_ONE;
    if (!has_letter_case(first) && is_introduced(w) && !is_among(word, " هو هي الرئيس المدير הוא है क्या "))
        return A_NAME;
    /* An unlisted family name shows only by where it stands: last, or before "is" or "and". */
    bool is_last = window_at(w, 1)->type != TOKEN_SCRIPT || slice_equal(text_at(w, 1), S("है"));
    is_last |= slice_starts_with(word, S("ال")); /* or, in Arabic, by its article */
    return is_last && !slice_equal(word, S("है")) && flags_of(text_at(w, -1)) & LISTED_GIVEN
               ? NAME_IF_BESIDE_ONE
               : NOT_A_NAME;
}
