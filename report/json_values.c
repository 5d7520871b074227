#include "report/json_values.h"

#include "core/base/clock.h"
#include "core/base/json.h"

#include <inttypes.h>
#include <math.h>

void put_start(struct buffer *out, const char *key, const char *text)
{
    if (key)
        json_write_key(out, key);
    else
        json_write_comma(out);
    buffer_add(out, slice_of(text));
}

void put_count(struct buffer *out, const char *key, uint64_t count)
{
    put_start(out, key, "");
    buffer_printf(out, "%" PRIu64, count);
}

void put_number(struct buffer *out, const char *key, double number)
{
    bool is_known = isfinite(number) && number >= 0;
    put_start(out, key, is_known ? "" : "null");
    if (is_known)
        buffer_printf(out, "%.10g", number);
}

void put_flag(struct buffer *out, const char *key, bool flag)
{
    put_start(out, key, flag ? "true" : "false");
}

void put_word(struct buffer *out, const char *key, const char *word)
{
    json_write_member(out, key, slice_of(word));
}

void put_time(struct buffer *out, const char *key, int64_t time_ns)
{
    put_start(out, key, time_ns ? "\"" : "null");
    if (time_ns) {
        time_format(out, time_ns);
        buffer_add_byte(out, '"');
    }
}

void put_texts(struct buffer *out, const char *key, slice_list texts)
{
    put_start(out, key, "[");
    EACH (text, texts) {
        json_write_comma(out);
        json_write_string(out, *text);
    }
    buffer_add_byte(out, ']');
}

void put_rate(struct buffer *out, const char *key, struct rate rate)
{
    put_start(out, key, "{");
    put_number(out, "value", rate.value);
    put_number(out, "lower95", rate.lower95);
    put_number(out, "upper95", rate.upper95);
    put_number(out, "hits", rate.hits);
    put_count(out, "cases", rate.cases);
    buffer_add_byte(out, '}');
}

void put_tallies(struct buffer *out, const char *key, tally_list tallies)
{
    put_start(out, key, "[");
    EACH (tally, tallies) {
        put_start(out, NULL, "{");
        json_write_member(out, "name", tally->name);
        put_count(out, "count", tally->count);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}

void put_counts(struct buffer *out, const char *key, const char *const *names, const uint64_t *counts)
{
    put_start(out, key, "{");
    for (size_t i = 0; names[i]; i++)
        put_count(out, names[i], counts[i]);
    buffer_add_byte(out, '}');
}

void put_money(struct buffer *out, const char *key, money_list sums)
{
    put_start(out, key, "[");
    EACH (sum, sums) {
        put_start(out, NULL, "{");
        json_write_member(out, "amount", sum->amount);
        json_write_member(out, "currency", sum->currency);
        buffer_add_byte(out, '}');
    }
    buffer_add_byte(out, ']');
}
