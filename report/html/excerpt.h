/* Writes JSON that stays within a size, and says where it was cut. Empty members are left out. */
#pragma once

#include "core/base/json.h"
#include "core/base/map.h"
#include "core/case/case.h"

struct excerpt {
    struct buffer *out;
    struct arena *scratch;
    size_t text_bytes; /* the most that is kept of one text */
    size_t stop_at;    /* no list grows once `out` is this long */
    bool lost_items;
    struct map *said; /* the bodies written so far, each with its number; needed by excerpt_body() */
};

/* Walks a list for as long as there is room. */
#define EACH_THAT_FITS(item, list, excerpt) \
    EACH (item, list) \
        if (excerpt_has_room(excerpt))

bool excerpt_has_room(struct excerpt *e);
/* `key` is NULL for an item of an array. */
void excerpt_open(struct excerpt *e, const char *key, char bracket);
void excerpt_close(struct excerpt *e, char bracket);
void excerpt_text(struct excerpt *e, const char *key, struct slice text);
/* Both sides say much the same. A long text is written once as {"n":1,"text":...}, and then as {"n":1}. */
void excerpt_body(struct excerpt *e, const char *key, struct slice text);
void excerpt_texts(struct excerpt *e, const char *key, slice_list texts);
void excerpt_number(struct excerpt *e, const char *key, uint64_t number);
void excerpt_flag(struct excerpt *e, const char *key, bool is_set);
void excerpt_money(struct excerpt *e, const char *key, struct money value);

/* The conversation and its calls. */
void excerpt_turns(struct excerpt *e, const char *key, turn_list turns);
