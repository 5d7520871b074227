/* Runs the model where it lies in the program's image. Integers make every machine agree. */
#include "redact/names/model.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { SHAPE_VALUES = 3, TOKEN_VALUES = WORD_VALUES + SHAPE_VALUES, STYLE_AT = WINDOW * TOKEN_VALUES };
enum { INPUTS = 112 }; /* the tokens, the style, and zeros up to a whole number of vector registers */
enum { HIDDEN = 96, GRAM_BITS = 13, BUCKET_BITS = 16, LATEST_BITS = 12 };
enum { UNIT = 124, GRAM_UNIT = 31, WEIGHT_UNIT = 1024 }; /* what 1.0 is */
enum { GRAM_SCALE = UNIT / GRAM_UNIT };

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

/*
 * The table is too large for the processor's caches, and text is mostly made of a few words. So each thread
 * keeps its latest answers together, by the words' hashes.
 */
struct listing listing_of(uint32_t key)
{
    static _Thread_local struct answer {
        uint32_t key;
        uint16_t flags;
        bool is_set;
        const struct entry *entry;
    } latest[1 << LATEST_BITS];
    struct answer *answer = &latest[mixed(key) >> (32 - LATEST_BITS)];
    if (answer->key != key || !answer->is_set) {
        const struct entry *entry = entry_of(key);
        *answer = (struct answer){key, entry ? entry->flags : 0, true, entry};
    }
    __builtin_prefetch(answer->entry); /* in case a neighbour is scored */
    return (struct listing){answer->entry, answer->flags};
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
    return listing_of(key).flags;
}

/* An unknown word is the mean of its runs of three letters. */
static void values_by_spelling(struct slice word, int16_t *restrict values)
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
    int16_t sums[WORD_VALUES] = {0};
    for (int i = 0; i < count; i++) {
        uint32_t key = key_add(key_add(key_add(KEY_START, letters[i]), letters[i + 1]), letters[i + 2]);
        const int8_t *gram = names_model.grams[mixed(key) >> (32 - GRAM_BITS)];
        for (size_t v = 0; v < WORD_VALUES; v++)
            sums[v] = (int16_t)(sums[v] + gram[v]);
    }
    /* Floats divide in vectors, and are exact for numbers as small as these. */
    float divisor = count ? (float)count : 1;
    for (size_t v = 0; v < WORD_VALUES; v++)
        values[v] = (int16_t)((float)(sums[v] * GRAM_SCALE) / divisor);
}

static void describe(const struct window *w, const struct token *t, int16_t *restrict values)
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

static int64_t weigh(const int16_t *inputs)
{
    int64_t total = 0;
    for (size_t unit = 0; unit < HIDDEN; unit++) {
        int32_t sum = names_model.hidden_bias[unit];
#pragma GCC unroll 14
        for (size_t i = 0; i < INPUTS; i++)
            sum += inputs[i] * names_model.hidden[unit][i];
        total += (int64_t)(sum > 0 ? sum : 0) * names_model.out[unit];
    }
    return total;
}

#ifdef __x86_64__
/* The products of one unit, not yet added up. */
__attribute__((target("avx2"))) static inline __m256i products_of(const int16_t *inputs, size_t unit)
{
    const __m256i *values = (const __m256i *)inputs, *weights = (const __m256i *)names_model.hidden[unit];
    __m256i sums = _mm256_setzero_si256();
#pragma GCC unroll 7
    for (size_t i = 0; i < INPUTS * sizeof(*inputs) / sizeof(sums); i++)
        sums = _mm256_add_epi32(sums, _mm256_madd_epi16(values[i], weights[i]));
    return sums;
}

/* The same sum, four units at a time. */
__attribute__((target("avx2"))) static int64_t weigh_with_avx2(const int16_t *restrict inputs)
{
    __m256i totals = _mm256_setzero_si256();
    for (size_t unit = 0; unit < HIDDEN; unit += 4) {
        __m256i halves = _mm256_hadd_epi32(
            _mm256_hadd_epi32(products_of(inputs, unit), products_of(inputs, unit + 1)),
            _mm256_hadd_epi32(products_of(inputs, unit + 2), products_of(inputs, unit + 3)));
        __m128i sums = _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
        sums = _mm_add_epi32(sums, *(const __m128i *)&names_model.hidden_bias[unit]);
        __m256i active = _mm256_cvtepi32_epi64(_mm_max_epi32(sums, _mm_setzero_si128()));
        totals += _mm256_mul_epi32(active, _mm256_cvtepi32_epi64(*(const __m128i *)&names_model.out[unit]));
    }
    return totals[0] + totals[1] + totals[2] + totals[3];
}
#endif

static int score_by(int64_t (*weighing)(const int16_t *inputs), const struct window *w)
{
    _Alignas(32) int16_t inputs[INPUTS] = {[STYLE_AT] = w->cased ? UNIT : 0, w->loose ? UNIT : 0};
    for (size_t i = 0; i < WINDOW; i++)
        describe(w, window_at(w, (int)i - REACH), &inputs[i * TOKEN_VALUES]);
    return (int)(weighing(inputs) * 100 / ((int64_t)UNIT * WEIGHT_UNIT * WEIGHT_UNIT)) + names_model.out_bias;
}

int model_score_portably(const struct window *w)
{
    return score_by(weigh, w);
}

int model_score(const struct window *w)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return score_by(weigh_with_avx2, w);
#endif
    return model_score_portably(w);
}
