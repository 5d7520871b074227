#include "report/words.h"

#include "core/base/clock.h"
#include "core/base/utf8.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

enum { MAX_PERCENT_PLACES = 6 };

struct label share_words(double share, enum rounding rounding)
{
    double percent = share * 100, from_end = fmin(percent, 100 - percent);
    int places = percent < 10 ? 2 : 1;
    while (places < MAX_PERCENT_PLACES && from_end > 0 && from_end * pow(10, places) < 1)
        places++;
    const double slack = 1e-7; /* 0.29 is 28.999…% */
    double scale = pow(10, places), scaled = percent * scale;
    scaled = rounding == ROUND_DOWN ? floor(scaled + slack)
             : rounding == ROUND_UP ? ceil(scaled - slack)
                                    : round(scaled);
    struct label label;
    int len = snprintf(label.text, sizeof(label.text) - 1, "%.*f", places,
                       scaled > 0 ? fmin(scaled / scale, 100) : 0);
    while (label.text[len - 1] == '0')
        len--;
    len -= label.text[len - 1] == '.';
    memcpy(label.text + len, "%", 2);
    return label;
}

struct slice count_words(struct arena *arena, uint64_t count, const char *noun)
{
    return arena_printf(arena, "%s %s%s", count_text(count).text, noun, plural(count));
}

static struct slice rate_words(struct arena *arena, struct rate rate, const char *side, struct label bound)
{
    if (rate.cases == 0)
        return S("no evidence");
    return arena_printf(arena, "%s of %s; %s %s", share_words(rate.value, ROUND_NEAREST).text,
                        count_words(arena, rate.cases, "case").ptr, side, bound.text);
}

struct slice good_rate_words(struct arena *arena, struct rate rate)
{
    return rate_words(arena, rate, "at least", share_words(rate.lower95, ROUND_DOWN));
}

struct slice bad_rate_words(struct arena *arena, struct rate rate)
{
    return rate_words(arena, rate, "at most", share_words(rate.upper95, ROUND_UP));
}

static void add_amount(struct buffer *out, struct slice amount)
{
    if (slice_skip(&amount, S("-")))
        buffer_add_byte(out, '-');
    size_t digits = 0;
    while (digits < amount.len && is_digit(amount.ptr[digits]))
        digits++;
    if (digits == 0) { /* masked, or past all bounds */
        buffer_add(out, S("an unknown amount"));
        return;
    }
    for (size_t i = 0; i < amount.len; i++) {
        if (i > 0 && i < digits && (digits - i) % 3 == 0)
            buffer_add_byte(out, ',');
        buffer_add_byte(out, amount.ptr[i]);
    }
}

struct slice money_words(struct arena *arena, money_list sums)
{
    slice_list each = {0};
    AUTO_BUFFER struct buffer text = {0};
    EACH (sum, sums) {
        add_amount(&text, sum->amount);
        if (sum->currency.len)
            buffer_add(&text, is_digit(text.ptr[text.len - 1]) ? S(" ") : S(" of "));
        buffer_add(&text, sum->currency);
        *list_push(arena, &each) = buffer_move(&text, arena);
    }
    return list_words(arena, each, 6);
}

struct slice list_words(struct arena *arena, slice_list names, size_t most)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < min_size(names.count, most); i++) {
        if (i > 0)
            buffer_add(&text, i + 1 == names.count ? S(" and ") : S(", "));
        buffer_add(&text, names.items[i]);
    }
    if (names.count > most)
        buffer_printf(&text, " and %s more", count_text(names.count - most).text);
    return arena_copy(arena, buffer_slice(&text));
}

struct slice tally_words(struct arena *arena, tally_list tallies, size_t most)
{
    slice_list each = {0};
    AUTO_BUFFER struct buffer text = {0};
    EACH (tally, tallies) {
        buffer_add(&text, tally->name);
        buffer_printf(&text, " (%s)", count_text(tally->count).text);
        *list_push(arena, &each) = buffer_move(&text, arena);
    }
    return list_words(arena, each, most);
}

struct label time_words(int64_t time_ns)
{
    time_t seconds = time_ns / NS_PER_SECOND;
    struct tm utc;
    struct label label = {0};
    strftime(label.text, sizeof(label.text), "%Y-%m-%d %H:%M UTC", gmtime_r(&seconds, &utc));
    return label;
}

static void add_shell_word(struct buffer *out, struct slice word)
{
    bool is_plain = word.len > 0;
    for (size_t i = 0; i < word.len; i++)
        is_plain &= is_alnum(word.ptr[i]) || slice_find_byte(S("_-+/.,:"), word.ptr[i]) != NOT_FOUND;
    buffer_add(out, is_plain ? S("") : S("'"));
    for (size_t i = 0; i < word.len; i++)
        buffer_add(out, word.ptr[i] == '\'' ? S("'\\''") : slice_at(word.ptr + i, 1));
    buffer_add(out, is_plain ? S("") : S("'"));
}

struct slice show_command_words(struct arena *arena, struct slice run_name, struct slice case_id)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add(&text, S("understudy show "));
    add_shell_word(&text, run_name);
    buffer_add(&text, slice_starts_with(case_id, S("-")) ? S(" --case=") : S(" "));
    add_shell_word(&text, case_id);
    return buffer_move(&text, arena);
}

void add_visible_head(struct buffer *out, struct slice text, size_t max_bytes)
{
    make_visible(out, text.len > max_bytes ? utf8_head(text, max_bytes) : text);
    if (text.len > max_bytes)
        buffer_add(out, S("…"));
}
