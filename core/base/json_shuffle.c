/* JSON held in JSON has an escape every few bytes. A byte shuffle adds or drops all those of eight bytes at
 * once. */
#include "core/base/json_lanes.h"

#include "core/base/attributes.h"

#ifdef __SSE2__
#include <tmmintrin.h>

#define WITH_SHUFFLES __attribute__((target("ssse3")))

enum { HALF = LANES / 2, BACKSLASH_LANE = HALF };

/* By the mask of eight bytes. Written before main(), and only read after. */
static lanes widening[256], narrowing[256];
static uint8_t bits_in[256];
static bool can_shuffle;

__attribute__((constructor)) static void plan_shuffles(void)
{
    __builtin_cpu_init();
    can_shuffle = __builtin_cpu_supports("ssse3");
    for (unsigned mask = 0; mask < 256; mask++) {
        uint8_t marked = 0;
        for (unsigned lane = 0; lane < HALF; lane++) {
            if (mask >> lane & 1)
                widening[mask][lane + marked++] = BACKSLASH_LANE;
            else
                narrowing[mask][lane - marked] = (uint8_t)lane;
            widening[mask][lane + marked] = (uint8_t)lane;
        }
        bits_in[mask] = marked;
    }
}

WITH_SHUFFLES static char *put_widened(char *to, __m128i half_and_backslashes, unsigned mask)
{
    _mm_storeu_si128((void *)to, _mm_shuffle_epi8(half_and_backslashes, (__m128i)widening[mask]));
    return to + HALF + bits_in[mask];
}

WITH_SHUFFLES static char *put_narrowed(char *to, __m128i half, unsigned mask)
{
    _mm_storel_epi64((void *)to, _mm_shuffle_epi8(half, (__m128i)narrowing[mask]));
    return to + HALF - bits_in[mask];
}

WITH_SHUFFLES static lanes lanes_of_mask(uint64_t mask)
{
    const lanes bit = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const lanes byte = {0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1};
    return (lanes)(((lanes)_mm_shuffle_epi8(_mm_cvtsi32_si128((int)mask), (__m128i)byte) & bit) == bit);
}

WITH_SHUFFLES static size_t escape(char **end, struct slice text)
{
    const __m128i backslashes = _mm_set1_epi8('\\');
    char *to = *end;
    size_t at = 0;
    for (; at + LANES <= text.len; at += LANES) {
        lanes bytes = lanes_at(text.ptr + at);
        lane_flags feeds = bytes == '\n';
        if (lanes_mask(json_control_lanes(bytes) ^ feeds))
            break;
        unsigned mask = lanes_mask(feeds | (bytes == '"') | (bytes == '\\'));
        __m128i letters = (__m128i)(bytes ^ ((lanes)feeds & ('\n' ^ 'n')));
        to = put_widened(to, _mm_unpacklo_epi64(letters, backslashes), mask & 0xFF);
        to = put_widened(to, _mm_unpackhi_epi64(letters, backslashes), mask >> HALF);
    }
    *end = to;
    return at;
}

WITH_SHUFFLES static size_t unescape(char **end, struct slice text)
{
    char *to = *end;
    size_t at = 0, in_escape = 0;
    for (; at + LANES <= text.len; at += LANES) {
        lanes bytes = lanes_at(text.ptr + at);
        uint64_t escaped = json_escaped_mask(lanes_mask(bytes == '\\'), in_escape);
        if (escaped & (lanes_mask(json_common_letter_lanes(bytes)) ^ 0xFFFF))
            break;
        __m128i meant = (__m128i)(bytes ^ ((lanes)(bytes == 'n') & lanes_of_mask(escaped) & ('\n' ^ 'n')));
        unsigned dropped = (unsigned)(escaped >> 1);
        to = put_narrowed(to, meant, dropped & 0xFF);
        to = put_narrowed(to, _mm_srli_si128(meant, HALF), dropped >> HALF);
        in_escape = escaped >> LANES;
    }
    *end = to;
    return at - in_escape;
}

size_t json_escape_by_shuffles(char **to, struct slice text)
{
    return can_shuffle ? escape(to, text) : 0;
}

size_t json_unescape_by_shuffles(char **to, struct slice text)
{
    return can_shuffle ? unescape(to, text) : 0;
}

#else

size_t json_escape_by_shuffles(char **to UNUSED, struct slice text UNUSED)
{
    return 0;
}

size_t json_unescape_by_shuffles(char **to UNUSED, struct slice text UNUSED)
{
    return 0;
}

#endif
