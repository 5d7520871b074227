/* Finds a script's phrases in what an agent said, whatever their letter case, spacing and punctuation. */
#include "core/base/utf8.h"
#include "replay/user/script.h"

#include <utf8proc.h>

static bool is_in_word(uint32_t c)
{
    utf8proc_category_t category = utf8proc_category((int32_t)c);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

/* Thai, kana and ideographs are written without spaces, so each character stands as a word. */
static bool stands_alone(uint32_t c)
{
    return c == '?' || (is_in_word(c) && ((c >= 0x0E00 && c <= 0x0E7F) || (c >= 0x3040 && c <= 0x9FFF)));
}

static void end_word(struct buffer *out)
{
    if (!slice_ends_with(buffer_slice(out), S(" ")))
        buffer_add_byte(out, ' ');
}

struct slice cue_words(struct arena *arena, struct slice text)
{
    enum { RIGHT_QUOTE = 0x2019, WIDE_QUESTION_MARK = 0xFF1F };
    AUTO_BUFFER struct buffer out = {0};
    end_word(&out);
    while (text.len) {
        uint32_t c = 0;
        size_t len = utf8_decode(text, &c);
        text = slice_from(text, max_size(len, 1));
        c = !len ? ' ' : c == WIDE_QUESTION_MARK ? '?' : c;
        if (stands_alone(c)) {
            end_word(&out);
            utf8_encode(&out, c);
            end_word(&out);
        } else if (is_in_word(c)) {
            utf8_encode(&out, (uint32_t)utf8proc_tolower((int32_t)c));
        } else if (c == '\'' || c == RIGHT_QUOTE) {
            if (text.len && is_alpha(text.ptr[0]) && out.ptr[out.len - 1] != ' ')
                buffer_add_byte(&out, '\'');
        } else {
            end_word(&out);
        }
    }
    end_word(&out);
    return buffer_move(&out, arena);
}

struct slice cue_of(struct arena *arena, struct slice text)
{
    struct slice words = cue_words(arena, text);
    return words.len == 1 ? S("") : slice_head(words, words.len - slice_ends_with(text, S("*")));
}

bool any_cue_in(slice_list cues, struct slice words)
{
    EACH (cue, cues)
        if (slice_contains(words, *cue))
            return true;
    return false;
}
