#include "sink/state/names.h"

#include "core/wire/url.h"

#define RECORD_ENVELOPES "data result item record"
#define LIST_ENVELOPES "data items results records value values entries content elements objects rows list"
#define ID_FIELDS "id _id Id ID uuid sid gid key"

bool is_plural(struct slice word)
{
    return slice_ends_with(word, S("s")) && !slice_ends_with(word, S("ss")) &&
           !slice_ends_with(word, S("us"));
}

struct slice singular(const struct place *p)
{
    struct slice name = target_last_segment(p->collection->path);
    if (slice_ends_with(name, S("ies")))
        return arena_printf(p->arena, "%.*sy", FMT(slice_head(name, name.len - 3)));
    name.len -= slice_ends_with(name, S("sses")) || slice_ends_with(name, S("xes")) ? 2 : is_plural(name);
    return name;
}

struct slice snake_case(struct arena *arena, struct slice name)
{
    AUTO_BUFFER struct buffer out = {0};
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (i && c != to_lower(c) && name.ptr[i - 1] >= 'a')
            buffer_add_byte(&out, '_');
        buffer_add_byte(&out, (char)(c == '-' ? '_' : to_lower(c)));
    }
    return buffer_move(&out, arena);
}

struct slice spellings(const struct place *p, struct slice name)
{
    struct slice snake = snake_case(p->arena, name);
    AUTO_BUFFER struct buffer out = {0};
    buffer_printf(&out, "%.*s %.*s ", FMT(name), FMT(snake));
    for (size_t i = 0; i < snake.len; i++)
        if (snake.ptr[i] != '_')
            buffer_add_byte(&out,
                            (char)(i && snake.ptr[i - 1] == '_' ? to_upper(snake.ptr[i]) : snake.ptr[i]));
    return buffer_move(&out, p->arena);
}

struct slice id_names(const struct place *p)
{
    struct slice one = singular(p), own = spellings(p, arena_printf(p->arena, "%.*s_id", FMT(one)));
    return arena_printf(p->arena, ID_FIELDS " %.*s %.*sId", FMT(own), FMT(one));
}

struct slice envelope_names(const struct place *p)
{
    struct slice own = spellings(p, singular(p));
    return arena_printf(p->arena, RECORD_ENVELOPES " %.*s %.*s", FMT(own), FMT(p->collection->envelope));
}

struct slice list_names(const struct place *p, struct slice path)
{
    struct slice own = spellings(p, target_last_segment(path));
    return arena_printf(p->arena, "%.*s " LIST_ENVELOPES, FMT(own));
}
