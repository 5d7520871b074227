/* Names in Chinese, Japanese, Korean and Thai, where no space marks their ends: by cues and by lists. */
#include "redact/names/prose.h"

enum script { HAN, HIRAGANA, KATAKANA, HANGUL, THAI, ELSEWHERE };

/* Every letter of these scripts that we look at takes three bytes. */
static const size_t letter = 3;
static const size_t most_letters[] = {
    [HAN] = 4, [HIRAGANA] = 4, [KATAKANA] = 10, [HANGUL] = 4, [THAI] = 16, [ELSEWHERE] = 0};

/* Spaces separate the phrases of a list, and end it. */
static const char before_a_name[] =
    "我叫 名叫 名字是 名字叫 姓名是 姓名： 姓名: 氏名： 名前： 名前は 이름은 성함은 "
    "ผมชื่อ ฉันชื่อ หนูชื่อ นามสกุล นางสาว ";
static const char before_a_listed_name[] = "我是 我姓 联系人： 收件人： 私は 저는 나는 คุณ นาย นาง ชื่อ ";
static const char after_a_name[] = "先生 女士 小姐 さん さま 様 くん ちゃん と申します 님 씨 고객님 ";
static const char never_in_a_name[] =
    "的 了 是 想 要 我 你 他 她 请 請 在 和 什 吗 呢 们 来 何 客 皆 です と は が を "
    "입니 이에 예요 이고 이라 라고 이며 무엇 뭐 ครับ ค่ะ คะ นะ อะไร และ ต้องการ อยาก นามสกุล ";

static enum script script_at(struct slice text, size_t at)
{
    if ((uint8_t)byte_at(text, at) < 0xE0)
        return ELSEWHERE;
    struct glyph g = glyph_at(text, at);
    uint32_t c = g.folded;
    if (g.class != GLYPH_UNSPACED || g.len != letter)
        return ELSEWHERE;
    if (c < 0x2E80)
        return c < 0x0E80 ? THAI : ELSEWHERE;
    if (c >= 0x3040 && c < 0x3100)
        return c < 0x30A0 ? HIRAGANA : KATAKANA;
    return c >= 0xAC00 && c <= 0xD7AF ? HANGUL : HAN;
}

/* The length of the first of the `phrases` that stands at `at`, or 0. */
static size_t phrase_at(struct slice text, size_t at, const char *phrases)
{
    if (at + letter > text.len)
        return 0;
    char telling =
        text.ptr[at + letter - 1]; /* the first bytes of a letter say little more than its script */
    for (const char *p = phrases; telling && (p = strchr(p, telling)); p++) {
        size_t offset = (size_t)(p - phrases) + 1;
        if (offset < letter || (offset > letter && phrases[offset - letter - 1] != ' '))
            continue;
        const char *start = p + 1 - letter;
        struct slice phrase = slice_at(start, strcspn(start, " "));
        if (slice_starts_with(slice_from(text, at), phrase))
            return phrase.len;
    }
    return 0;
}

/* The end of the longest name at `at` that has one of the `flags`, or `at`. */
static size_t listed_end(struct slice text, size_t at, unsigned flags)
{
    size_t longest = at, limit = at + most_letters[script_at(text, at)] * letter;
    uint32_t key = KEY_START;
    for (struct glyph g; at < limit && (g = glyph_at(text, at)).class == GLYPH_UNSPACED;) {
        at += g.len;
        const struct entry *entry = entry_of(key = key_add(key, g.folded));
        if (entry && entry->flags & flags)
            longest = at;
    }
    return longest;
}

/* As far as a name that starts at `start` can go. */
static size_t name_end(struct slice text, size_t start)
{
    enum script script = script_at(text, start);
    size_t at = start;
    while (at - start < most_letters[script] * letter && script_at(text, at) == script &&
           !phrase_at(text, at, never_in_a_name) && !phrase_at(text, at, after_a_name))
        at += letter;
    return at;
}

/* A family name of one letter has at most two after it. */
static size_t introduced_end(struct slice text, size_t start)
{
    size_t end = name_end(text, start);
    bool is_short =
        script_at(text, start) != THAI && listed_end(text, start, LISTED_FAMILY) == start + letter;
    return is_short ? min_size(end, start + 3 * letter) : end;
}

static size_t honoured_end(struct slice text, size_t start, size_t family_end)
{
    enum script script = script_at(text, start);
    bool starts_word = script_at(text, start - letter) != script;
    if (script == KATAKANA ? !starts_word : family_end == start || (script == HANGUL && !starts_word))
        return start;
    size_t end = script == HAN && starts_word ? name_end(text, start) : introduced_end(text, start);
    if (script == HANGUL && end - start != 3 * letter) /* "고객님" is any customer */
        return start;
    if (script == HAN && !starts_word && family_end == start + letter && end > family_end &&
        listed_end(text, family_end, LISTED_FAMILY) > family_end)
        return start; /* the name starts at the next letter */
    return phrase_at(text, end + (byte_at(text, end) == ' '), after_a_name) ? end : start;
}

/* The end of a name that needs no introduction, or `start`. */
static size_t evident_end(struct slice text, struct span run, size_t start)
{
    if (script_at(text, start) == THAI) {
        /* Short names are words too, so it takes a whole run that is listed, and long or one of two. */
        bool is_listed = start == run.start && listed_end(text, start, LISTED_NAME) == run.end;
        return is_listed && run.end - start >= 5 * letter ? run.end : start;
    }
    size_t family_end = listed_end(text, start, LISTED_FAMILY);
    if (family_end > start) {
        size_t given_end = listed_end(text, family_end, LISTED_GIVEN);
        bool inside_word = script_at(text, start) == HANGUL && start > run.start;
        if (given_end > family_end && given_end - start >= 3 * letter && !inside_word)
            return given_end;
    }
    /* "田中 太郎": each part is a run of its own. */
    if (start == run.start && script_at(text, start) == HAN && run.end - start >= 2 * letter &&
        listed_end(text, start, LISTED_NAME) == run.end &&
        (script_at(text, run.end + 1) == HAN || script_at(text, start - 1 - letter) == HAN))
        return run.end;
    return honoured_end(text, start, family_end);
}

/* The name that a cue at `at` introduces, which may be in the next run; or an empty span. */
static struct span name_after_cue(struct slice text, size_t at)
{
    size_t sure = phrase_at(text, at, before_a_name);
    size_t len = sure ? sure : phrase_at(text, at, before_a_listed_name);
    size_t start = at + len + (byte_at(text, at + len) == ' ');
    if (!len)
        return (struct span){0};
    if (sure)
        return (struct span){start, introduced_end(text, start)};
    if (script_at(text, start) == THAI) {
        size_t end = listed_end(text, start, LISTED_GIVEN);
        return (struct span){start, end - start >= 4 * letter ? end : start};
    }
    /* "I am" is followed by much else than names, so this one must also end the phrase. */
    size_t end = introduced_end(text, start);
    bool ends_phrase =
        script_at(text, end) != script_at(text, start) || phrase_at(text, end, "입니 이에 예요 이라 라고 ");
    bool fits = script_at(text, start) != HANGUL || end - start == 3 * letter;
    return (struct span){start,
                         ends_phrase && fits && listed_end(text, start, LISTED_FAMILY) > start ? end : start};
}

bool next_unspaced_name(struct slice text, struct span run, struct span *name)
{
    /* A Thai family name follows the given name after a space. */
    if (name->end == run.end && script_at(text, name->start) == THAI && byte_at(text, run.end) == ' ') {
        *name = (struct span){run.end + 1, name_end(text, run.end + 1)};
        return name->end > name->start &&
               (script_at(text, name->end) != THAI || phrase_at(text, name->end, "ครับ ค่ะ "));
    }
    for (size_t at = name->end; at < run.end; at += glyph_at(text, at).len) {
        *name = name_after_cue(text, at);
        if (name->end == name->start)
            *name = (struct span){at, evident_end(text, run, at)};
        if (name->end > name->start)
            return true;
    }
    return false;
}
