#include "report/gate_words.h"

#include <math.h>

static const char *percent(struct arena *arena, double share, double (*to_whole)(double))
{
    double steps = share < 0.01 || share > 0.99 ? 1000 : 10;
    double exact = share * 100 * steps, nearest = round(exact);
    bool is_whole =
        nearest > 0 && nearest < 100 * steps && fabs(exact - nearest) < 1e-7; /* but for rounding */
    return arena_printf(arena, "%g%%", (is_whole ? nearest : to_whole(exact)) / steps).ptr;
}

const char *percent_down(struct arena *arena, double share)
{
    return percent(arena, share, floor);
}

const char *percent_up(struct arena *arena, double share)
{
    return percent(arena, share, ceil);
}

struct slice sums_text(struct arena *arena, money_list sums)
{
    AUTO_BUFFER struct buffer text = {0};
    EACH (sum, sums)
        buffer_printf(&text, "%s%.*s", text.len ? ", " : "", FMT(money_text(arena, *sum)));
    return arena_copy(arena, text.len ? buffer_slice(&text) : S("0"));
}
