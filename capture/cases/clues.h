/*
 * Whether what one message says stands in another, whatever the format, escapes, letter case or text around
 * it. Both sides are reduced to hashes of their words once, so a miss costs one look-up.
 */
#pragma once

#include "core/base/json.h"
#include "core/wire/message.h"

/* A value of a message, decoded. */
struct value {
    struct slice name, text;
    enum { VALUE_FIELD, VALUE_SEGMENT, VALUE_DOCUMENT } kind; /* a document's fields follow it */
};

typedef LIST(struct value) value_list;

/* These append, up to a limit, and borrow from their source or `arena`. They take NULL. */
void values_of_json(struct arena *arena, value_list *values, const struct json *json);
/* Of JSON text, or else the text as one value. */
void values_of_text(struct arena *arena, value_list *values, struct slice text);
/* Of the path, query, body and WebSocket messages. The pieces of a stream are joined. */
void values_of_message(struct arena *arena, value_list *values, const struct message *m);

/* Where to look. A zeroed set is an empty one. */
struct word_set {
    uint32_t *slots;
    size_t count, capacity;
};

void word_set_add(struct arena *arena, struct word_set *set, value_list values);

/* What to look for. */
struct phrase {
    uint32_t whole, named; /* hashes of all its words, without and with the name of its field */
    LIST(uint32_t) pairs;  /* of neighbouring words, or of its only word */
    unsigned weight;       /* its letters and digits, up to a limit */
    bool identifies;       /* unlikely to be a constant that two turns meet by chance */
};

typedef LIST(struct phrase) phrase_list;

phrase_list phrases_of(struct arena *arena, value_list values);

enum presence { ABSENT, AMONG_OTHER_WORDS, AS_A_VALUE, UNDER_ITS_NAME };

enum presence phrase_find(const struct phrase *phrase, const struct word_set *set);
/* How much of `phrases` is in `set`. A closer match weighs more, and a stray short word nothing. */
unsigned phrases_weigh(phrase_list phrases, const struct word_set *set);
