/* A name's surrogate is in the name's own script, so that what depends on the script still works. */
#include "redact/names/prose.h"

enum { LETTER_SETS = 2 };

/* Letters are drawn from each set in turn. None changes when it is folded, or put in capitals and back. */
static const struct alphabet {
    uint32_t first, last;
    unsigned letters; /* enough for about a million names, and for hardly any real word */
    const char *sets[LETTER_SETS];
} alphabets[] = {
    {0x0370, 0x03FF, 8, {"βγδζθκλμνξπρτφχ", "αεηιου"}},
    {0x0400, 0x052F, 7, {"бвгджзклмнпрстфхцш", "аеиоу"}},
    {0x0530, 0x058F, 7, {"բգդզթլխկհմնպստրք", "աեիո"}},
    {0x0590, 0x05FF, 6, {"בגדזחטלסקרשת", "בגדהוזחטילסע"}},
    {0x0600, 0x06FF, 6, {"بتجحخدرزسشطغفق", "ذثصضظعلمنوجز"}},
    {0x0900, 0x097F, 7, {"कखगघचजटडतदधनपबमरलवशस", "ािीुूेो"}},
    {0x0980, 0x09FF, 7, {"কখগঘচজটডতদধনপবমরলশস", "ািীুূে"}},
    {0x0B80, 0x0BFF, 8, {"கசடதநபமயரலவ", "ாிீுூெே"}},
    {0x0E00, 0x0E7F, 7, {"กขคจชดตทนบปพมรลวส", "าิีุู"}},
    {0x10A0, 0x10FF, 7, {"ბგდვზთკლმნპრსტ", "აეიოუ"}},
    {0x3040, 0x309F, 5, {"きくけそちぬねひふへほむめゆ", "ぎぐげざずぜぞびぶべぼぱぴぷぺぽ"}},
    {0x30A0, 0x30FF, 5, {"キクケソチヌネヒフヘホムメユ", "ギグゲザズゼゾビブベボパピプペポ"}},
    {0x3400,
     0x9FFF,
     4,
     {"柏岑苑荻桐梓椿楠樟檀汀沛洵浚淳湛溥澄瀚皓祐禄秦稔竺笙翊胤芹茅莞菁",
      "奎峻嵩巍弼彬昊晏晟曜朔柚栖琢琳瑛瑶璋睿碧穆筠翡翰耀芙茉莉蓉薇霖麟"}},
    {0xAC00,
     0xD7AF,
     4,
     {"갈견곽궁낭뇌돈둔량렴맹묵범빈삼섭승엽옹운탁탄판팽편평표풍필흥",
      "겸균늘담람랑록룡률린림별봄솔슬온욱율찬택펄혁형환훈휘흠솜결든샘"}},
};

static void add_letter(struct buffer *out, struct dice *dice, const char *letters)
{
    struct slice set = slice_at(letters, strlen(letters));
    size_t len = glyph_at(set, 0).len; /* the same for all of a set */
    buffer_add(out, slice_at(set.ptr + len * roll(dice, (unsigned)(set.len / len)), len));
}

bool make_name_in_script(struct buffer *out, struct dice *dice, struct slice original)
{
    uint32_t first = glyph_at(original, 0).folded;
    for (const struct alphabet *a = alphabets; a < alphabets + COUNT_OF(alphabets); a++) {
        if (first < a->first || first > a->last)
            continue;
        for (unsigned i = 0; i < a->letters + dice->attempt / PATIENCE; i++)
            add_letter(out, dice, a->sets[i % LETTER_SETS]);
        return true;
    }
    return false;
}
