/* Runs the model where it lies in the program's image. Integers make every machine agree. */
#include "redact/names/model.h"

enum { SHAPE_VALUES = 3, TOKEN_VALUES = WORD_VALUES + SHAPE_VALUES, STYLE_AT = WINDOW * TOKEN_VALUES };
enum { INPUTS = 112 }; /* the tokens, the style, and zeros up to a whole number of vector registers */
enum { HIDDEN = 96, GRAM_BITS = 13, BUCKET_BITS = 16 };
enum { UNIT = 124, GRAM_UNIT = 31, WEIGHT_UNIT = 1024 }; /* what 1.0 is */

/* As train/train.py writes it. */
struct model {
    int16_t hidden[HIDDEN][INPUTS];
    int32_t hidden_bias[HIDDEN];
    int32_t out[HIDDEN];
    int32_t out_bias;
    int8_t grams[1 << GRAM_BITS][WORD_VALUES];
    uint32_t buckets[(1 << BUCKET_BITS) + 1]; /* where each starts among the entries */
    struct entry entries[];
};

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "model.bin is little-endian");

extern const struct model names_model;
__asm__(".pushsection .rodata\n"
        ".balign 64\n"
        "names_model: .incbin \"" NAMES_MODEL "\"\n"
        ".popsection");

static uint32_t mixed(uint32_t key)
{
    return (key ^ key >> 15) * UINT32_C(2654435761);
}

const struct entry *entry_of(uint32_t key)
{
    uint32_t hash = mixed(key);
    const uint32_t *bucket = &names_model.buckets[hash >> (32 - BUCKET_BITS)];
    for (uint32_t i = bucket[0]; i < bucket[1]; i++)
        if (names_model.entries[i].check == (uint16_t)hash)
            return &names_model.entries[i];
    return NULL;
}

unsigned flags_of(struct slice word)
{
    uint32_t key = KEY_START;
    for (size_t at = 0; at < word.len;) {
        struct glyph g = glyph_at(word, at);
        at += g.len;
        if (g.class != GLYPH_ACCENT)
            key = key_add(key, g.folded);
    }
    const struct entry *entry = entry_of(key);
    return entry ? entry->flags : 0;
}

/* An unknown word is the mean of its runs of three letters. */
static void values_by_spelling(struct slice word, int16_t *values)
{
    uint32_t letters[LONGEST_KEY + 2] = {'^'};
    int count = 0;
    for (size_t at = 0; at < word.len && count < LONGEST_KEY;) {
        struct glyph g = glyph_at(word, at);
        at += g.len;
        if (g.class != GLYPH_ACCENT)
            letters[++count] = g.folded;
    }
    letters[count + 1] = '$';
    int sums[WORD_VALUES] = {0};
    for (int i = 0; i < count; i++) {
        uint32_t key = key_add(key_add(key_add(KEY_START, letters[i]), letters[i + 1]), letters[i + 2]);
        const int8_t *gram = names_model.grams[mixed(key) >> (32 - GRAM_BITS)];
        for (size_t v = 0; v < WORD_VALUES; v++)
            sums[v] += gram[v];
    }
    for (size_t v = 0; v < WORD_VALUES; v++)
        values[v] = (int16_t)(count ? sums[v] * (UNIT / GRAM_UNIT) / count : 0);
}

static void describe(const struct window *w, const struct token *t, int16_t *values)
{
    if (t->entry)
        for (size_t v = 0; v < WORD_VALUES; v++)
            values[v] = (int16_t)t->entry->values[v];
    else
        values_by_spelling(span_text(w->text, t->span), values);
    const int shape[SHAPE_VALUES] = {t->capital, t->inner, t->joined};
    for (size_t v = 0; v < SHAPE_VALUES; v++)
        values[WORD_VALUES + v] = (int16_t)(shape[v] * UNIT);
}

int model_score(const struct window *w)
{
    int16_t inputs[INPUTS] = {[STYLE_AT] = w->cased ? UNIT : 0, w->loose ? UNIT : 0};
    for (size_t i = 0; i < WINDOW; i++)
        describe(w, window_at(w, (int)i - REACH), &inputs[i * TOKEN_VALUES]);
    int64_t total = 0;
    for (size_t unit = 0; unit < HIDDEN; unit++) {
        int32_t sum = names_model.hidden_bias[unit];
#pragma GCC unroll 14
        for (size_t i = 0; i < INPUTS; i++)
            sum += inputs[i] * names_model.hidden[unit][i];
        total += (int64_t)(sum > 0 ? sum : 0) * names_model.out[unit];
    }
    return (int)(total * 100 / ((int64_t)UNIT * WEIGHT_UNIT * WEIGHT_UNIT)) + names_model.out_bias;
}
