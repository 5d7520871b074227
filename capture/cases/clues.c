#include "capture/cases/clues.h"

enum {
    MAX_SET_ENTRIES = 64 * 1024,
    MAX_TEXT_BYTES = 64 * 1024, /* of a longer value, the two ends are read */
    MAX_PHRASES = 256,
    MAX_PAIRS = 256,
    MAX_WEIGHT = 200,
    TELLING_WEIGHT = 8, /* fewer letters than this stand in any text by chance */
};

/* Not the process's seeded hash: the same traffic must always be placed alike. */
static uint32_t mix(uint32_t a, uint32_t b)
{
    uint64_t product = (((uint64_t)a << 32 | b) + 1) * 0x9E3779B97F4A7C15U;
    product = (product ^ product >> 32) * 0xD6E8FEB86659FD93U;
    return (uint32_t)(product >> 32) | 1U; /* 0 marks a free slot */
}

struct word {
    uint32_t hash;
    unsigned len;
    bool has_digit;
};

static bool is_word_byte(char c)
{
    return is_alnum(c) || (uint8_t)c >= 0x80;
}

/* Scripts that are written without spaces take three bytes a character, and each then counts as a word. */
static bool next_word(struct slice *rest, struct word *word)
{
    enum { WIDE_LEAD = 0xE0, LEAD = 0xC0 };
    const char *text = rest->ptr;
    size_t start = 0;
    while (start < rest->len && !is_word_byte(text[start]))
        start++;
    if (start == rest->len)
        return false;
    bool wide = (uint8_t)text[start] >= WIDE_LEAD;
    *word = (struct word){.hash = 2166136261U};
    size_t end = start;
    do {
        word->hash = (word->hash ^ (uint8_t)to_lower(text[end])) * 16777619U;
        word->has_digit |= is_digit(text[end++]);
    } while (end < rest->len && (wide ? ((uint8_t)text[end] & LEAD) == 0x80
                                      : is_word_byte(text[end]) && (uint8_t)text[end] < WIDE_LEAD));
    word->len = (unsigned)(end - start);
    *rest = slice_from(*rest, end);
    return true;
}

static uint32_t hash_with_name(uint32_t whole, struct slice name)
{
    for (size_t i = 0; i < name.len; i++)
        if (is_alnum(name.ptr[i]))
            whole = whole * 31 + (uint8_t)to_lower(name.ptr[i]);
    return mix(whole, 2);
}

static uint32_t *find_slot(const struct word_set *set, uint32_t hash)
{
    size_t mask = set->capacity - 1, at = (hash >> 1) & mask;
    while (set->slots[at] && set->slots[at] != hash)
        at = (at + 1) & mask;
    return &set->slots[at];
}

static bool has(const struct word_set *set, uint32_t hash)
{
    return set->count && *find_slot(set, hash);
}

static void grow(struct arena *arena, struct word_set *set)
{
    struct word_set old = *set;
    set->capacity = max_size(64, old.capacity * 4);
    set->slots = arena_array(arena, uint32_t, set->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i])
            *find_slot(set, old.slots[i]) = old.slots[i];
}

static void put(struct arena *arena, struct word_set *set, uint32_t hash)
{
    if (set->count == MAX_SET_ENTRIES)
        return;
    if (set->count * 2 >= set->capacity)
        grow(arena, set);
    uint32_t *slot = find_slot(set, hash);
    set->count += !*slot;
    *slot = hash;
}

static void add_value(struct arena *arena, struct word_set *set, struct value value)
{
    uint32_t whole = 1, previous = 0;
    for (struct word word; next_word(&value.text, &word); previous = word.hash) {
        whole = mix(whole, word.hash);
        if (value.kind == VALUE_DOCUMENT)
            continue;
        put(arena, set, mix(0, word.hash));
        put(arena, set, mix(previous, word.hash));
    }
    put(arena, set, whole);
    if (value.name.len)
        put(arena, set, hash_with_name(whole, value.name));
}

void word_set_add(struct arena *arena, struct word_set *set, value_list values)
{
    EACH (value, values) {
        struct value part = *value;
        part.text = slice_head(value->text, MAX_TEXT_BYTES);
        add_value(arena, set, part);
        if (value->text.len > MAX_TEXT_BYTES) {
            part.text = slice_from(value->text, value->text.len - MAX_TEXT_BYTES / 2);
            add_value(arena, set, part);
        }
    }
}

static bool identifies(struct value value, unsigned weight, bool has_digit)
{
    if (value.kind == VALUE_SEGMENT) /* "/orders/7", but not "/v1" */
        return (has_digit && !(weight <= 3 && to_lower(value.text.ptr[0]) == 'v')) ||
               slice_contains(value.text, S("@"));
    bool is_id = slice_ends_with_nocase(value.name, S("id"));
    bool is_mixed = has_digit && !is_digit(value.text.ptr[0]); /* "A-7" */
    return is_id || is_mixed || weight >= (has_digit ? 3 : TELLING_WEIGHT);
}

static struct phrase phrase_of(struct arena *arena, struct value value)
{
    struct phrase phrase = {.whole = 1};
    struct slice rest = slice_head(value.text, MAX_TEXT_BYTES);
    bool has_digit = false;
    size_t words = 0;
    uint32_t previous = 0;
    for (struct word word; next_word(&rest, &word); previous = word.hash) {
        phrase.whole = mix(phrase.whole, word.hash);
        phrase.weight = (unsigned)min_size(phrase.weight + word.len, MAX_WEIGHT);
        has_digit |= word.has_digit;
        if (++words == 2)
            phrase.pairs.count = 0;
        if (value.kind != VALUE_DOCUMENT && phrase.pairs.count < MAX_PAIRS)
            *list_push(arena, &phrase.pairs) = mix(previous, word.hash);
    }
    phrase.named = hash_with_name(phrase.whole, value.name);
    phrase.identifies =
        value.kind != VALUE_DOCUMENT && phrase.weight && identifies(value, phrase.weight, has_digit);
    return phrase;
}

phrase_list phrases_of(struct arena *arena, value_list values)
{
    phrase_list phrases = {0};
    for (size_t i = 0; i < values.count && phrases.count < MAX_PHRASES; i++) {
        struct phrase phrase = phrase_of(arena, values.items[i]);
        if (phrase.weight)
            *list_push(arena, &phrases) = phrase;
    }
    return phrases;
}

enum presence phrase_find(const struct phrase *phrase, const struct word_set *set)
{
    if (has(set, phrase->whole))
        return has(set, phrase->named) ? UNDER_ITS_NAME : AS_A_VALUE;
    EACH (pair, phrase->pairs)
        if (!has(set, *pair))
            return ABSENT;
    return phrase->pairs.count ? AMONG_OTHER_WORDS : ABSENT;
}

unsigned phrases_weigh(phrase_list phrases, const struct word_set *set)
{
    unsigned total = 0;
    EACH (phrase, phrases) {
        enum presence presence = phrase_find(phrase, set);
        if (presence > AMONG_OTHER_WORDS)
            total += 2 * phrase->weight;
        else if (presence && phrase->identifies)
            total += phrase->weight;
    }
    return total;
}
