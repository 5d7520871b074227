#include "core/base/suggestion.h"

#include "core/base/buffer.h"

enum { MAX_NAME_LEN = 32 };

/* Edits from `a` to `b`, where swapping two neighbours is one. */
static size_t edit_distance(struct slice a, struct slice b)
{
    size_t cost[MAX_NAME_LEN + 1][MAX_NAME_LEN + 1] = {0};
    for (size_t i = 0; i <= a.len; i++) {
        for (size_t j = 0; j <= b.len; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = min_size(min_size(cost[i - 1][j], cost[i][j - 1]) + 1,
                                  cost[i - 1][j - 1] + (to_lower(a.ptr[i - 1]) != b.ptr[j - 1]));
            if (i > 1 && j > 1 && a.ptr[i - 1] == b.ptr[j - 2] && a.ptr[i - 2] == b.ptr[j - 1])
                cost[i][j] = min_size(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[a.len][b.len];
}

void suggestion_consider(struct suggestion *s, const char *name)
{
    struct slice known = slice_of(name);
    size_t distance = edit_distance(slice_head(s->typed, MAX_NAME_LEN), slice_head(known, MAX_NAME_LEN));
    bool near = distance <= (s->typed.len > 3 ? 2U : 1U) ||
                (s->typed.len > 1 && slice_starts_with_nocase(known, s->typed));
    if (near && (!s->name || distance < s->distance))
        *s = (struct suggestion){s->typed, name, distance};
}

const char *list_choices(struct arena *arena, const char *const *choices)
{
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; choices[i]; i++)
        buffer_printf(&text, "%s%s", i == 0 ? "" : choices[i + 1] ? ", " : " or ", choices[i]);
    return buffer_move(&text, arena).ptr;
}
